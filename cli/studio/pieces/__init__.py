"""Scores in the studio: each is what was imported, and the edits made to it since."""
