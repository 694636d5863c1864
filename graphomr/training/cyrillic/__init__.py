"""Training the reader of Cyrillic words."""
