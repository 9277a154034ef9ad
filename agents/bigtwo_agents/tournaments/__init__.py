"""Tournaments: every agent against every other, their stored matches and their report."""
