"""Song archives in the studio: recordings to review, and texts to search."""
