"""An analysis for people to read, and for other programs."""
