"""From the symbol graph to a score, and the doubts about it."""
