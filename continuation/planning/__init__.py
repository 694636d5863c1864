"""Choosing what each new bar is to be: its source, key, chords, skeleton and texture."""
