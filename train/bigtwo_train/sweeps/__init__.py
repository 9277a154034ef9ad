"""Sweeps: settings × seeds, all scored on the same deals."""
