"""Where a run computes: its device, and its ranks."""
