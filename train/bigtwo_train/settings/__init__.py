"""A run's settings: what each means, the recipes of defaults, and how they are resolved and stored."""
