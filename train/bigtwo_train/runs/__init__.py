"""What a run keeps and shows: its folder, checkpoints, metrics and report."""
