"""The studio: a web page, and the local server behind it."""
