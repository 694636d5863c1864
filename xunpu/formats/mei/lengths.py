"""How long MEI's events are: values, dots, and the three ways to write a tuplet."""

from fractions import Fraction
from functools import lru_cache

from xunpu.errors import InputError
from xunpu.formats.mei.document import ID, target_of
from xunpu.score import Value
from xunpu.xml import Element, whole_number

Tuplets = dict[Element, tuple[Fraction, tuple[str, ...]]]  # each event's ratio and bracket marks

EVENTS = ("note", "chord", "rest", "space")
_ZERO = Fraction(0)
_LONG_VALUES = {"breve": 8, "long": 16, "maxima": 32}
_MOST_DOTS = 4


@lru_cache(maxsize=512)
def value_of(dur: str | None, dots: int = 0, ratio: Fraction = Fraction(1)) -> Value:
    if dur and dur not in _LONG_VALUES and not whole_number(dur) > 0:
        raise InputError(f"it has a note of length {dur!r}; only common notation is read")
    parts = min(whole_number(dur, 4), 1024)
    base = Fraction(_LONG_VALUES.get(dur or "") or Fraction(4, 2 ** (parts.bit_length() - 1)))
    return Value(base, dots, None if ratio == 1 else (ratio.denominator, ratio.numerator))


def tuplet_ratio(element: Element) -> Fraction:
    """A tuplet that says only its number takes the time of the power of two below it."""
    actual = min(max(whole_number(element.get("num"), 3), 1), 99)
    usual = 3 if actual in (2, 4, 8) else 2 ** (actual.bit_length() - 1)
    return Fraction(min(max(whole_number(element.get("numbase"), usual), 1), 99), actual)


def spanned_tuplets(measure: Element) -> Tuplets:
    """The events that a <tupletSpan> or `tuplet="i1"` puts in a tuplet."""
    found: Tuplets = {}
    spans = list(measure.iter("tupletSpan"))
    for layer in measure.iter("layer"):
        events = [e for e in layer.iter(*EVENTS) if next(e.iterancestors("chord"), None) is None]
        places = {e.get(ID): i for i, event in enumerate(events) for e in event.iter() if spans}
        runs = [(run, _unnumbered_ratio(run)) for run in _marked_runs(events)]
        for span in spans:
            listed = span.get("plist", "").split() or [""]
            start, end = span.get("startid", listed[0]), span.get("endid", listed[-1])
            if (first := places.get(target_of(start))) is not None:
                last = places.get(target_of(end), len(events))
                runs.append((events[first : last + 1], tuplet_ratio(span)))
        for run, ratio in runs:
            for event in run:
                ends = {"tuplet-start": run[0], "tuplet-stop": run[-1]}
                sides = tuple(side for side, end in ends.items() if end is event)
                if next(event.iterancestors("tuplet"), None) is None:
                    found[event] = ratio, sides
    return found


def _marked_runs(events: list[Element]) -> list[list[Element]]:
    runs: list[list[Element]] = []
    run: list[Element] | None = None
    for event in events:
        mark = event.get("tuplet", "")
        run = [] if mark.startswith("i") else run
        if run is not None:
            run.append(event)
            if mark.startswith("t"):
                runs.append(run)
                run = None
    return runs


def _unnumbered_ratio(run: list[Element]) -> Fraction:
    """Three, five or seven of some value take the time of two or four."""
    timed = [event for event in run if not event.get("grace")]
    length = sum((value_of(e.get("dur"), dots_of(e)).quarters for e in timed), _ZERO).numerator or 1
    odd = length // (length & -length)
    return Fraction(2 ** (odd.bit_length() - 1), odd)


def dots_of(element: Element, attribute: str = "dots") -> int:
    stated = element.get(attribute, element.get("dots"))
    dots = whole_number(stated, len(element) and len(element.findall("dot")))
    return min(max(dots, 0), _MOST_DOTS)
