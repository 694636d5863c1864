"""What other programs make of the MusicXML that we write."""

import re
from collections import Counter
from fractions import Fraction
from importlib.resources import files

import music21
import verovio
from lxml import etree

# The order that the schema asks for, in the elements that a patch changes.
CONTENT = {
    "note": "(grace )?(cue )?(chord )?(pitch|unpitched|rest) (duration )?(tie ){0,2}(instrument )*"
    "(voice )?(type )?(dot )*(accidental )?(time-modification )?(stem )?(notehead )?(staff )?"
    "(beam )*(notations )*(lyric )*",
    "attributes": "(divisions )?(key )*(time )*(staves )?(clef )*(staff-details )*(transpose )*"
    "(measure-style )*",
    "direction": "(direction-type )+(offset )?(voice )?(staff )?(sound )?",
    "harmony": "(root|numeral) kind (bass )?(degree )*(frame )?(offset )?(staff )?",
    "forward": "duration (voice )?(staff )?",
    "key": "(cancel )?fifths (mode )?",
}


def assert_ordinary(document):
    root = etree.fromstring(document)
    for element in root.iter(*CONTENT):
        content = "".join(f"{child.tag} " for child in element)
        assert re.fullmatch(CONTENT[element.tag], content), content
    assert all(float(duration.text) > 0 for duration in root.iter("duration"))
    for measure in root.iter("measure"):
        assert_voices_in_time_order(measure)
    for part in root.iter("part"):
        for tag in ("slur", "wedge", "tuplet", "tie", "tied"):
            stops = Counter(mark.get("type") == "stop" for mark in part.iter(tag))
            assert stops[True] == stops[False], tag


def assert_voices_in_time_order(measure):
    now, ends = 0, {}
    for child in measure.iterchildren("note", "backup", "forward"):
        if child.find("chord") is None:
            duration = Fraction(child.findtext("duration") or 0)
            if child.tag == "note":
                assert now >= ends.get(child.findtext("voice"), 0)
                ends[child.findtext("voice")] = now + duration
            now += -duration if child.tag == "backup" else duration


def held(score):
    """Each bar's (onset, MIDI key) of full-size notes, as written."""
    return [
        sorted((round(float(n.onset), 2), n.pitch.midi) for n in m.notes if n.pitch and not n.grace)
        for m in score.measures
    ]


def by_music21(document):
    bars = {}
    for part in music21.converter.parseData(document, format="musicxml").parts:
        for index, bar in enumerate(part.getElementsByClass("Measure")):
            bars.setdefault(index, []).extend(
                (round(float(note.offset), 2), pitch.midi)
                for note in bar.flatten().notes
                if note.quarterLength
                for pitch in note.pitches
            )
    return [sorted(notes) for notes in bars.values()]


def by_verovio(document):
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(files("verovio") / "data"))
    toolkit.setOptions({"breaks": "none", "expandNever": True})
    assert toolkit.loadData(document.decode())
    moments = toolkit.renderToTimemap({"includeMeasures": True})
    starts = {
        name: at["qstamp"] for at in moments for name in [*at.get("on", ()), at.get("measureOn")]
    }
    name = "{http://www.w3.org/XML/1998/namespace}id"
    return [
        sorted(
            (
                round(starts[note.get(name)] - starts[bar.get(name)], 2),
                toolkit.getMIDIValuesForElement(note.get(name))["pitch"],
            )
            for note in bar.iter("{*}note")
            if not note.xpath("ancestor-or-self::*[@grace]")
        )
        for bar in etree.fromstring(toolkit.getMEI().encode()).iter("{*}measure")
    ]
