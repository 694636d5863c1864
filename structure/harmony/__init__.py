"""Keys, chords and their numerals."""
