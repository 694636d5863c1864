"""Long rests and bar-repeat signs, which stand for bars that an edit or a cut may have changed."""

from collections.abc import Container
from itertools import groupby

from xunpu.formats.musicxml.signs import opening_signs, put_sign, remove_sign
from xunpu.xml import Element, add, remove, whole_number


class Abbreviations:
    """Make one before changing a part, and call `mend` afterwards."""

    def __init__(self, part: Element) -> None:
        self._part = part
        self._rests: list[tuple[Element, list[Element]]] = []
        self._repeats: list[tuple[list[Element], list[Element]]] = []
        measures = part.findall("measure")
        repeats = [
            (index, sign)
            for index, measure in enumerate(measures)
            for sign in measure.iterfind("attributes/measure-style/measure-repeat")
        ]
        for index, measure in enumerate(measures):
            for sign in measure.iterfind("attributes/measure-style/multiple-rest"):
                self._rests.append((sign, measures[index : index + whole_number(sign.text, 1)]))
        for number, (first, sign) in enumerate(repeats):
            if sign.get("type") == "start":
                stops = ((i, s) for i, s in repeats[number:] if s.get("type") == "stop")
                last, stop = next(stops, (len(measures), sign))
                repeated = max(first - whole_number(sign.text, 1), 0)
                self._repeats.append(([sign, stop], measures[repeated:last]))

    def mend(self, rewritten: Container[Element] = ()) -> None:
        """Spell out the measures whose notes are `rewritten`, and count only those that remain."""

        def is_intact(measure: Element) -> bool:
            return measure.getparent() is self._part and measure not in rewritten

        for sign, measures in self._rests:
            if all(map(is_intact, measures)):
                continue
            _remove_style(sign)
            for is_kept, group in groupby(measures, is_intact):
                first, *others = group
                if is_kept and others:
                    style = add(opening_signs(first), "measure-style")
                    add(
                        style, "multiple-rest", 1 + len(others), use_symbols=sign.get("use-symbols")
                    )
                    put_sign(first, style)
        for signs, measures in self._repeats:
            if not all(map(is_intact, measures)):
                for sign in signs:
                    _remove_style(sign)


def _remove_style(sign: Element) -> None:
    style = sign.getparent()
    remove(sign)
    if style is not None:
        remove_sign(style)
