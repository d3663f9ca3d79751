"""The kernels as Python functions. The package itself exports them."""
