"""Analyses measured against those of music theorists."""
