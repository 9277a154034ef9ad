"""Results, their intervals and their charts."""
