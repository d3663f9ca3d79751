"""Kernel Workbook: five CUDA kernels from production software, optimized one idea at a time."""

__version__ = "0.1.0"
