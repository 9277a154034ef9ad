"""Entrants of a sealed contest, who play from processes of their own and lose a game when they fail."""
