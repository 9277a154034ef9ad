"""Helps a player: advice in a position, and reviews of recorded deals."""
