"""Corrections to a score. Each returns a new score, and raises `OptionError` if it cannot apply.

They correct a reading: like the printed sign itself, a new clef, key signature or accidental leaves
every note on its line or space, and changes what the notes that it governs sound as.
"""

from xunpu.editing.pitches import move_note, set_accidental, set_clef, set_signature
from xunpu.editing.rhythm import add_note, delete_note, misfit, set_metre, set_value, set_voice

__all__ = [
    "add_note",
    "delete_note",
    "misfit",
    "move_note",
    "set_accidental",
    "set_clef",
    "set_metre",
    "set_signature",
    "set_value",
    "set_voice",
]
