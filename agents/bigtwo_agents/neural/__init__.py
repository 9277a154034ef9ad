"""Trained agents: their features, networks and files, and the search on top of them."""
