"""Colour, which the score model doesn't know, given to a document's notes and labels."""

from collections.abc import Callable

from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.labels import is_label
from xunpu.formats.musicxml.layout import as_filed
from xunpu.formats.musicxml.reader import read_tree
from xunpu.score import Note


def coloured(
    document: bytes, of_note: Callable[[int, Note], str | None], of_label: Callable[[str], str]
) -> bytes:
    """Colours are like "#C00000". `of_note` is given the index of the note's measure too."""
    root = load(document)
    measures = read_tree(root).measures
    for number, part in enumerate(root.iterfind("part")):
        for index, element in enumerate(part.iterfind("measure")):
            own = [note for note in measures[index].notes if note.part == number]
            for placed in as_filed(element, own):
                if colour := of_note(index, placed.note):
                    placed.element.set("color", colour)
            for label in filter(is_label, element.iterfind("direction")):
                for words in label.iter("words"):
                    words.set("color", of_label(words.text or ""))
    return dump(root)
