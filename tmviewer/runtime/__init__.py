"""Jobs, errors, processes, threads and compiled kernels."""
