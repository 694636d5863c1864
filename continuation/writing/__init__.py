"""From a request to a score: what is given, what is to be written, and its notation."""
