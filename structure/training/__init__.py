"""Labelled scores, the structure network and its training."""
