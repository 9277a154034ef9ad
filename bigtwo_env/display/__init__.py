"""A deal as text, as HTML and as a picture."""
