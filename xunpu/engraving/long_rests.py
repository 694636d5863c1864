"""Long rests as Verovio needs them.

It reads a measure only up to such a rest, and skips the rest's other measures. So it would lose a
new key, a tempo, a rehearsal mark, and the repeat sign at the rest's end.
"""

from xunpu.formats.musicxml.document import dump, load
from xunpu.formats.musicxml.layout import closing_of
from xunpu.formats.musicxml.signs import remove_sign
from xunpu.formats.xml import add, remove, whole_number


def with_long_rests_last(document: bytes) -> bytes:
    if b"<multiple-rest" not in document:
        return document
    root = load(document)
    for part in root.iterfind("part"):
        measures = part.findall("measure")
        for index, measure in enumerate(measures):
            for style in measure.findall("attributes/measure-style[multiple-rest]"):
                count = max(whole_number(style.findtext("multiple-rest")), 1)
                remove_sign(style)
                for child in list(measure.iterchildren("note", "backup", "forward")):
                    remove(child)
                measure.extend(closing_of(measures[index : index + count][-1]))
                add(measure, "attributes").append(style)
    return dump(root)
