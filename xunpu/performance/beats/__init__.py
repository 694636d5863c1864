"""The beats and bars of a performance, from its notes."""
