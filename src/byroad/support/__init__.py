"""What every layer needs: errors, progress, array types and Numba kernels."""
