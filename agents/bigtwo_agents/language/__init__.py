"""Language models as players: the prompt, the reading of replies, the server and the answers that are kept."""
