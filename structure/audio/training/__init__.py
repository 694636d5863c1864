"""Training the network that hears singing."""
