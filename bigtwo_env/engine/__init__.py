"""The compiled game: kernels over tables and positions. Nothing here checks its input."""
