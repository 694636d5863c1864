"""The General MIDI program, counted from 0, that an instrument's name stands for."""

import re
import unicodedata

VOICE = 53
ON_TWO_STAVES = (*range(9), *range(16, 22), 46)  # keyboards and the harp
SNARE_DRUM = 38  # the percussion key of an unpitched note that names no instrument
UNNAMED_DRUMS = "the kinds of drum (all are a snare drum)"  # for a notice

# How names begin, in English, Italian, German and French. The first that fits counts, so that a
# bass clarinet is no singer, and an English horn no horn.
_NAMES = (
    ("english horn|cor anglais|corno ingl|englisch ?horn", 69),
    ("(bass)?(clarinet|klarinette)", 71),
    ("trumpet|tromb[ae]|trompet|cornet|flue?gel ?horn", 56),
    ("double ?bass|contrabb?ass(?!oon)|contrebasse|kontrabass|string bass|violone", 43),
    ("bass guitar|electric bass", 33), ("electric guitar", 27),
    ("soprano? ?sax", 64), ("tenor ?sax", 66), ("baritone? ?sax", 67), ("(alt)?sax", 65),
    ("violoncell|cell[oi]", 42), ("violin|violon|fiddle|geige", 40), ("viol|bratsche", 41),
    ("harpsichord|cembalo|clavicembalo|clavecin", 6), ("piano|klavier|fortepian", 0),
    ("organ|orgel|orgue", 19), ("harmonium", 20), ("accord[ei]on|akkordeon|concertina", 21),
    ("harmonica", 22), ("celest", 8), ("glockenspiel", 9), ("vibraphon", 11), ("marimba", 12),
    ("xylophon", 13), ("dulcimer", 15), ("guitar|gitarre|chitarra|lute|ukulele", 24),
    ("mandolin", 25), ("banjo", 105), ("harp|harfe|arpa", 46), ("timpan|pauke|timbales", 47),
    ("piccolo|ottavino", 72), ("recorder|[a-z]*blockflote|flauto dolce", 74), ("whistle", 78),
    ("flute|flaut|flote|querflote", 73), ("obo[ei]|hautbois", 68),
    ("([ck]ontr[aeo])?(basso?on|fagott)", 70), ("bagpipe", 109),
    ("trombon|(alt|tenor|bass)?posaune", 57), ("(bass)?tuba|euphonium", 58),
    (r"(wald)?horn|cor(n[oi]|s)?\b", 60),
    (r"voice|vocal|voce|voix|singstimme|gesang|choir|chorus|cant(o|us)\b|sopran|mezzo", VOICE),
    (r"(contr)?alt(o|us)?\b|tenor|bariton|bass(o|us)?$", VOICE),
)  # fmt: skip


def program_named(name: str) -> int | None:
    """None for a name that tells no instrument, such as "Melody" or "Right hand"."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    plain = plain.replace("_", " ").strip(" .0123456789")
    return next((program for start, program in _NAMES if re.search(rf"\b({start})", plain)), None)
