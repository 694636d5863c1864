"""What is seen on a straightened page: symbols, strokes and words."""
