"""What networks are told: our own features, in two versions, and users' encoders."""
