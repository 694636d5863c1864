"""Fitting the manner of playing to aligned performances."""
