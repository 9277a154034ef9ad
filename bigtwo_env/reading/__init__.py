"""Reads positions and records as people type them and as sites log them."""
