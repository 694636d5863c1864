"""Sections, their letters, and the form that they make."""
