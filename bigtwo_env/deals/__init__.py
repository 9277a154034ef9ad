"""Deals as arrays: what `Game`, `Batch` and the views are made of."""
