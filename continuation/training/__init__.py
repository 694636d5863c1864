"""The training corpus, the continuation network and its training."""
