"""The instruments of a part: their General MIDI programs, and the drums that its notes strike."""

import re

from xunpu.formats.musicxml.sounds import program_in
from xunpu.score import Pitch
from xunpu.xml import Element, whole_number

_DRUM_CHANNEL = 10
_SNARE = 38
_KIT = re.compile(r"drum|perc|kit\b|batter|schlag|鼓|打击|打擊")
# General MIDI's percussion keys. The first name that fits is taken.
_KEY_OF_NAME = {
    "triang": 81, "tambourin|tamburin": 54, "cow ?bell": 56, "claves": 75, "maraca": 70,
    "shaker|cabasa": 69, "wood.?block|temple.?block|castanet": 76, "guiro": 73, "bongo": 60,
    "conga": 63, "timbales": 65, "agogo": 67, "clap": 39, "hi.?hat": 42, "ride": 51,
    "tam.?tam|gong": 52, "cymbal|piatti|becken|crash": 49, "bass.?drum|kick|cassa|grosse": 36,
    r"\btom": 45, "snare|side drum": 38,
}  # fmt: skip
# Where drummers expect the pieces of a kit, on a staff read as in the treble clef.
_KEY_OF_PLACE = {"E4": 35, "F4": 36, "G4": 41, "A4": 43, "B4": 45, "C5": 38, "D5": 47, "E5": 48,
                 "D4": 44, "F5": 51, "G5": 42, "A5": 49, "B5": 55}  # fmt: skip


class Instruments:
    def __init__(self, listing: Element, part: Element) -> None:
        """`listing` is the part's <score-part>."""
        midi = listing.findall("midi-instrument")
        self.program = program_in(listing.findtext(".//midi-program"))
        self.programs = {
            each.get("id"): program_in(each.findtext("midi-program"))
            for each in midi
            if each.find("midi-program") is not None
        }
        self._stated = {
            each.get("id"): min(key, 128) - 1
            for each in midi
            if (key := whole_number(each.findtext("midi-unpitched"))) > 0
        }
        self._names = {
            each.get("id"): " ".join(map(str, each.itertext())).lower()
            for each in listing.iterfind("score-instrument")
        }
        self._name = (listing.findtext("part-name") or "").lower()
        channels = {whole_number(each.findtext("midi-channel")) for each in midi}
        # Some programs give the tenth part the tenth channel, whatever it plays.
        self.is_kit = channels == {_DRUM_CHANNEL} and bool(
            (not self.program and not part.xpath("measure/attributes/staves[.>1]"))
            or part.find("measure/attributes/clef[sign='percussion']") is not None
            or _KIT.search(" ".join([self._name, *self._names.values()]))
        )

    def drum(self, instrument: str | None, written: Pitch | Element) -> int:
        """The key that a note strikes, from its pitch or its <unpitched>."""
        if instrument in self._stated:
            return self._stated[instrument]
        if len(self._stated) == 1:
            return next(iter(self._stated.values()))
        if isinstance(written, Pitch):
            return written.midi
        names = self._names
        own = names.get(instrument) or (next(iter(names.values())) if len(names) == 1 else "")
        for name in own, self._name:
            if key := next((k for form, k in _KEY_OF_NAME.items() if re.search(form, name)), None):
                return key
        place = written.findtext("display-step", "") + written.findtext("display-octave", "")
        return _KEY_OF_PLACE.get(place, _SNARE)
