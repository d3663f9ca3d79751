"""The commands of ./kwb that drive the chapters' programs."""
