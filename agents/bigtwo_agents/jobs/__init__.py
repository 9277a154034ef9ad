"""What long jobs share: a folder of their own, progress and notices."""
