"""One thin module a command, each with `run(args)`."""
