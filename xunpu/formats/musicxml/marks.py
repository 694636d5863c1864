"""A note's marks, to and from its <notations>."""

from collections.abc import Iterator

from xunpu.formats.musicxml import names
from xunpu.xml import Element, add, remove, whole_number

_NAMED = frozenset((*names.ARTICULATIONS, *names.ORNAMENTS, *names.OTHER_MARKS))
_HOLDERS = ("notations", "articulations", "ornaments", "technical", "direction-type", "dynamics")
_MOST_STROKES = 8


def marks_in(note: Element) -> Iterator[tuple[str, Element]]:
    """Each mark that the model knows, by its name there."""
    for notations in note.iterchildren("notations"):
        for mark in notations.iter("*"):
            tag, side = mark.tag, mark.get("type")
            if tag in _NAMED:
                yield tag, mark
            elif tag in ("slur", "tuplet") and side in ("start", "stop"):
                yield f"{tag}-{side}", mark
            elif tag == "tremolo":
                strokes = min(max(whole_number(mark.text, 3), 0), _MOST_STROKES)
                yield f"tremolo-{f'{side}-' * (side in ('start', 'stop'))}{strokes}", mark
            elif tag == "accidental-mark" and mark.text in names.ORNAMENT_ACCIDENTALS:
                yield f"{mark.get('placement', 'above')}-{mark.text}", mark


def notations_of(note: Element) -> Element:
    notations = note.find("notations")
    if notations is None:
        following = next(note.iterchildren("lyric", "play", "listen"), None)
        notations = add(note, "notations")
        if following is not None:
            following.addprevious(notations)
    return notations


def write_mark(note: Element, mark: str) -> None:
    """Slurs are written without numbers; `spanners` pairs them."""
    family, _, rest = mark.partition("-")
    if family in ("slur", "tuplet"):
        end = add(notations_of(note), family, type=rest)
        # On one note, a slur stops before the next starts; a bracket starts before it stops.
        for other in note.findall(f"notations/{family}")[:1]:
            if mark in ("slur-stop", "tuplet-start") and other is not end:
                other.addprevious(end)
    elif mark in names.ARTICULATIONS:
        add(add(notations_of(note), "articulations"), mark)
    elif mark in names.ORNAMENTS:
        add(add(notations_of(note), "ornaments"), mark)
    elif family == "tremolo":
        side, _, strokes = rest.rpartition("-")
        kind = side or ("unmeasured" if strokes == "0" else "single")
        add(add(notations_of(note), "ornaments"), "tremolo", strokes, type=kind)
    elif family in ("above", "below"):
        for ornaments in note.findall("notations/ornaments")[-1:]:
            add(ornaments, "accidental-mark", rest, placement=family)
    elif mark in names.OTHER_MARKS:
        add(notations_of(note), mark)


def remove_mark(mark: Element) -> None:
    """With whatever held it and nothing else. The <sound> of a direction outlives its marks."""
    holder = mark.getparent()
    remove(mark)
    if holder is None:
        return
    if holder.tag in _HOLDERS and all(c.tag == "accidental-mark" for c in holder.iterchildren("*")):
        if holder.tag != "notations" or holder.find("*") is None:
            remove_mark(holder)
    elif holder.tag == "direction" and holder.find("direction-type") is None:
        for sound in holder.findall("sound"):
            if sound.find("offset") is None:
                sound.extend(holder.findall("offset"))
            holder.addprevious(sound)
        remove(holder)
