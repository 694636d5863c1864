"""From sound to the beats, bars and chords that are about to come."""
