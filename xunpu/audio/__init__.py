"""Sound: decoding recordings, and making audio from MIDI."""
