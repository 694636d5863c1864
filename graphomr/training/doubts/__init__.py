"""Fitting the weights of the doubts."""
