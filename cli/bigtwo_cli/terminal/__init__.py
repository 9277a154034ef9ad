"""The table at which a person plays in the terminal."""
