"""Phrase ends and cadences."""
