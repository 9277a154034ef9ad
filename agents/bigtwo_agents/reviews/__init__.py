"""Tells the players of recorded deals what each choice cost them."""
