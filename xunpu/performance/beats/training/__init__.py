"""Training the network that hears beats."""
