"""From beats and chords to the notes of a part, and to its page."""
