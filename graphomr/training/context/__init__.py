"""Training what reads the symbol graph: the context network, and the weights of the doubts."""
