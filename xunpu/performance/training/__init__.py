"""Fitting the expression network to aligned performances."""
