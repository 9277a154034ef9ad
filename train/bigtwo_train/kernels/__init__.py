"""Training's arithmetic in compiled code, for the CPU. The torch code elsewhere defines what it computes."""
