"""Playing along with a musician, and following one through a score."""
