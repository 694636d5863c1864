"""The network's inputs and outputs, and running it."""
