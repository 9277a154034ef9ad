"""Agents that others write: Python functions, models from the environments, and programs."""
