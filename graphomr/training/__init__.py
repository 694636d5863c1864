"""Labelled pages, the symbol network and its training."""
