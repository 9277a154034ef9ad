"""Policies with search, which try their likeliest plays on guessed deals."""
