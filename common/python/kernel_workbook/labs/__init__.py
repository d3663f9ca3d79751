"""Labs that grade themselves. These names are for a lab's author: see docs/teaching.md."""

from .spec import Budget, Inputs, Lab, Outputs, Random, Scratch

__all__ = ["Budget", "Inputs", "Lab", "Outputs", "Random", "Scratch"]
