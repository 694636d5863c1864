"""Charts, figures and tables."""
