"""Keys, metres and clefs in <attributes>: written, and changed where they stand."""

from collections import Counter
from collections.abc import Sequence

from lxml import etree

from xunpu.formats.musicxml.layout import Item, insert, opening_of
from xunpu.score import Clef, Measure
from xunpu.xml import Element, add, remove, whole_number

_SIGNS = (
    "footnote level divisions key time staves part-symbol instruments clef staff-details "
    "transpose for-part directive measure-style"
)
_SETTINGS = ("divisions", "staves", "part-symbol", "instruments", "staff-details", "transpose")
_RANKS = {tag: rank for rank, tag in enumerate(_SIGNS.split())}


def write_key(signature: int, mode: str) -> Element:
    key = etree.Element("key")
    add(key, "fifths", signature)
    if mode:
        add(key, "mode", mode)
    return key


def write_time(measure: Measure) -> Element:
    time = etree.Element("time")
    if measure.metre.symbol:
        time.set("symbol", measure.metre.symbol)
    if not measure.metre_printed:
        time.set("print-object", "no")
    add(time, "beats", measure.metre.count)
    add(time, "beat-type", measure.metre.unit)
    return time


def write_transposition(steps: int, semitones: int) -> Element:
    """From written to sounding. The format counts whole octaves apart."""
    transpose, octaves = etree.Element("transpose"), int(semitones / 12)
    add(transpose, "diatonic", steps - 7 * octaves)
    add(transpose, "chromatic", semitones - 12 * octaves)
    if octaves:
        add(transpose, "octave-change", octaves)
    return transpose


def write_clefs(measure: Element, clefs: Sequence[Clef], divisions: int) -> None:
    later = []
    for clef in clefs:
        attributes = etree.Element("attributes")
        sign = add(attributes, "clef", number=clef.staff)
        add(sign, "sign", clef.sign)
        add(sign, "line", clef.line)
        if clef.octave:
            add(sign, "clef-octave-change", clef.octave)
        if clef.onset:
            later.append(Item(attributes, round(clef.onset * divisions)))
        else:
            put_sign(measure, sign)
    insert(measure, later, divisions)


def opening_signs(measure: Element) -> Element:
    """The <attributes> before the first note; made if there is none."""
    opening = opening_of(measure)
    block = next((child for child in opening if child.tag == "attributes"), None)
    if block is None:
        block = etree.Element("attributes")
        framing = [
            child for child in opening if child.tag == "print" or child.get("location") == "left"
        ]
        measure.insert(measure.index(framing[-1]) + 1 if framing else 0, block)
    return block


def put_sign(measure: Element, sign: Element) -> None:
    block = opening_signs(measure)
    block.append(sign)
    block[:] = sorted(block, key=lambda sign: _RANKS.get(sign.tag, len(_RANKS)))


def carry_settings(dropped: Sequence[Element], measure: Element) -> None:
    """Give a measure what the dropped ones before it stated, and the model does not restate."""
    latest = {
        (sign.tag, sign.get("number")): sign
        for stating in (*dropped, measure)
        for block in (stating if stating is not measure else opening_of(measure))
        if block.tag == "attributes"
        for sign in block.iterchildren(*_SETTINGS)
    }
    for sign in latest.values():
        if measure not in sign.iterancestors():
            put_sign(measure, sign)


def remove_sign(sign: Element) -> None:
    block = sign.getparent()
    remove(sign)
    if block is not None and block.find("*") is None:
        remove(block)


def patch_key(element: Element, old: Sequence[Measure], new: Sequence[Measure], part: int) -> None:
    """`old` and `new` are the measure, after the one before it if there is one."""
    was, now = ([(m.signatures[part], m.mode) for m in measures] for measures in (old, new))
    if was == now:
        return
    (signature, mode), keys = now[-1], element.findall("attributes/key")
    is_needed = len(now) == 1 or now[0] != now[1]
    is_outdated = not is_needed and (len(was) == 1 or was[0] != was[-1])
    if is_outdated or any(key.find("fifths") is None for key in keys):
        for key in keys:
            remove_sign(key)
        keys = []
    for key in keys:
        for fifths in key.iterchildren("fifths"):
            # Staves may each have a key of their own.
            fifths.text = str(whole_number(fifths.text) + signature - was[-1][0])
            if mode != was[-1][1]:
                for stated in key.findall("mode"):
                    remove(stated)
                if mode:
                    fifths.addnext(add(key, "mode", mode))
        for cancel in key.findall("cancel"):
            remove(cancel)
    if is_needed and not keys:
        put_sign(element, write_key(signature, mode))


def patch_time(element: Element, old: Sequence[Measure], new: Sequence[Measure]) -> None:
    """`old` and `new` are as in `patch_key`."""
    was_needed, is_needed = (len(m) == 1 or m[0].metre != m[1].metre for m in (old, new))
    if (was_needed, old[-1].metre) != (is_needed, new[-1].metre):
        for time in element.findall("attributes/time"):
            remove_sign(time)
        if is_needed:
            put_sign(element, write_time(new[-1]))


def remove_clefs(element: Element, old: Sequence[Clef], new: Sequence[Clef]) -> None:
    """Those that `new` lacks. `old` are all that the element holds, in its order."""
    gone = Counter(old) - Counter(new)
    for clef, sign in zip(old, element.findall("attributes/clef"), strict=True):
        if gone[clef] > 0:
            gone[clef] -= 1
            remove_sign(sign)
