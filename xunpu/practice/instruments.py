"""How an instrument's part is written: its transposition, its clef and its compass."""

import re
from dataclasses import dataclass, replace

from xunpu.errors import OptionError
from xunpu.score import Clef
from xunpu.score.pitch import fifths_of, name_of, nearest_spelling

_TREBLE, _ALTO, _BASS = Clef("G", 2), Clef("C", 3), Clef("F", 4)
_KEY = re.compile(r"(?:\bin )?\b([a-g])[- ]?(flat|b|♭)?(?![\w'’])")


@dataclass(frozen=True)
class Instrument:
    name: str
    semitones: int  # from what is written to what sounds
    clef: Clef
    lowest: int  # MIDI's number of the written note, for a player of some years
    highest: int

    @property
    def fifths(self) -> int:
        return nearest_spelling(self.semitones % 12, 0)

    @property
    def steps(self) -> int:
        return (7 * self.semitones - self.fifths) // 12


# By the words that name them. The first that fits counts.
_INSTRUMENTS = {
    "piccolo(?! trumpet)": Instrument("Piccolo", 12, _TREBLE, 62, 93),
    "alto flute": Instrument("Alto Flute", -5, _TREBLE, 60, 91),
    "bass flute": Instrument("Bass Flute", -12, _TREBLE, 60, 89),
    "flute": Instrument("Flute", 0, _TREBLE, 60, 93),
    "sopranino recorder": Instrument("Sopranino Recorder", 12, _TREBLE, 65, 91),
    "bass recorder": Instrument("Bass Recorder", 12, _BASS, 41, 65),
    r"\b(alto|treble|f) recorder|recorder in f": Instrument("Alto Recorder", 0, _TREBLE, 65, 91),
    "tenor recorder": Instrument("Tenor Recorder", 0, _TREBLE, 60, 84),
    "recorder": Instrument("Soprano Recorder", 12, _TREBLE, 60, 84),
    "oboe d.?amore": Instrument("Oboe d'amore", -3, _TREBLE, 59, 86),
    "oboe": Instrument("Oboe", 0, _TREBLE, 58, 88),
    "english horn|cor anglais": Instrument("English Horn", -7, _TREBLE, 59, 86),
    "contrabass clarinet": Instrument("Contrabass Clarinet", -26, _TREBLE, 52, 84),
    "bass clarinet": Instrument("Bass Clarinet", -14, _TREBLE, 52, 84),
    "alto clarinet": Instrument("Alto Clarinet", -9, _TREBLE, 52, 84),
    "clarinet": Instrument("Clarinet", -2, _TREBLE, 52, 89),
    "(contra|double) ?bassoon": Instrument("Contrabassoon", -12, _BASS, 34, 65),
    "bassoon": Instrument("Bassoon", 0, _BASS, 34, 70),
    "soprano sax": Instrument("Soprano Saxophone", -2, _TREBLE, 58, 89),
    "alto sax": Instrument("Alto Saxophone", -9, _TREBLE, 58, 89),
    "tenor sax": Instrument("Tenor Saxophone", -14, _TREBLE, 58, 89),
    "bari(tone)? sax": Instrument("Baritone Saxophone", -21, _TREBLE, 58, 89),
    "piccolo trumpet": Instrument("Piccolo Trumpet", 10, _TREBLE, 54, 79),
    "bass trumpet": Instrument("Bass Trumpet", -14, _TREBLE, 54, 79),
    "trumpet": Instrument("Trumpet", -2, _TREBLE, 54, 84),
    "cornet": Instrument("Cornet", -2, _TREBLE, 54, 84),
    "fl[uü]e?gel": Instrument("Flugelhorn", -2, _TREBLE, 54, 81),
    "(tenor|alto) horn": Instrument("Tenor Horn", -9, _TREBLE, 54, 84),
    "baritone horn": Instrument("Baritone Horn", -14, _TREBLE, 54, 84),
    "horn": Instrument("Horn", -7, _TREBLE, 48, 81),
    "trombone": Instrument("Trombone", 0, _BASS, 40, 70),
    "euphonium": Instrument("Euphonium", 0, _BASS, 40, 70),
    "tuba": Instrument("Tuba", 0, _BASS, 28, 58),
    "cello": Instrument("Cello", 0, _BASS, 36, 72),
    "violin|fiddle": Instrument("Violin", 0, _TREBLE, 55, 93),
    "viola": Instrument("Viola", 0, _ALTO, 48, 81),
    "double ?bass|contrabass|string bass": Instrument("Double Bass", -12, _BASS, 40, 67),
    "bass guitar|electric bass": Instrument("Bass Guitar", -12, _BASS, 40, 67),
    "guitar": Instrument("Guitar", -12, _TREBLE, 52, 88),
}
_OF_A_KEY = {0: 0, -2: -2, -3: -9, -1: -7, 3: -3}  # "Bb" alone: its place in fifths -> semitones
# Low brass that is named with its key reads the treble clef, as in a brass band.
_IN_A_BRASS_BAND = {
    ("Trombone", "Bb"): Instrument("Trombone", -14, _TREBLE, 54, 84),
    ("Euphonium", "Bb"): Instrument("Euphonium", -14, _TREBLE, 54, 84),
    ("Tuba", "Eb"): Instrument("Tuba", -21, _TREBLE, 52, 79),
    ("Tuba", "Bb"): Instrument("Tuba", -26, _TREBLE, 54, 79),
}


def instrument_named(text: str) -> Instrument:
    """From "clarinet in A", "Eb alto sax", "viola", or a key alone: C, Bb, Eb, F or A."""
    words = " ".join(text.casefold().split())
    key = _KEY.search(words)
    fifths = fifths_of(key[1] + "b" * bool(key[2])) if key else None
    found = next((own for form, own in _INSTRUMENTS.items() if re.search(form, words)), None)
    if (
        not found
        and fifths in _OF_A_KEY
        and not _KEY.sub("", words).replace("instrument", "").strip()
    ):
        found = Instrument("Instrument", _OF_A_KEY[fifths], _TREBLE, 52, 93)
    if not found:
        known = ", ".join(own.name.lower() for own in _INSTRUMENTS.values())
        raise OptionError(
            f"{text!r} is no instrument that is known: give a key such as Bb, or {known}"
        )
    if fifths is not None:
        found = _in_key(found, fifths)
    return (
        replace(found, name=f"{found.name} in {name_of(found.fifths)}") if found.fifths else found
    )


def _in_key(instrument: Instrument, fifths: int) -> Instrument:
    """Its sibling in that key, which is the one nearest in size."""
    if in_a_band := _IN_A_BRASS_BAND.get((instrument.name, name_of(fifths))):
        return in_a_band
    if instrument.clef == _BASS or "Recorder" in instrument.name:
        return instrument  # a tuba or a recorder in F is built so, but does not transpose
    nearest = (7 * fifths - instrument.semitones + 5) % 12 - 5
    return replace(instrument, semitones=instrument.semitones + nearest)
