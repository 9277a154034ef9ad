"""Tools that know nothing of the rules: files, validation, seeds, threads and progress."""
