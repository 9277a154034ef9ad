"""The fixed agents that others are measured against: rules of thumb, and searches that need no training."""
