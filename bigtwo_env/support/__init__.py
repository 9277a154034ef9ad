"""What the engine needs besides the rules: ragged lists, seeds, threads and checked values."""
