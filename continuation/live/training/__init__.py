"""Training the listeners and the scorer."""
