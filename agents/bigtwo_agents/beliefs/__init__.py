"""Learnt guesses at the hidden hands.

From what a seat knows, a network gives a weight to each *trait* that an opponent's hand might have, such as so many
cards of a rank. A deal's weights add up to the log of how much likelier the play so far has made it.
"""
