"""An MEI tree made plain: one reading of each passage, copies filled in, one element to a bar."""

import re
from copy import deepcopy
from itertools import islice

from lxml import etree

from xunpu import limits
from xunpu.errors import InputError
from xunpu.xml import Element, add, parse_xml, whole_number

# The parser refuses an `xml:id` that stands twice or starts with a digit, as many files' do, so
# the attribute is renamed before it sees it. The zeros are those of UTF-16.
ID = "xml-id"
_COLON_OF_ID = re.compile(rb"(xml|x\0m\0l\0):(?=id|\0i\0d)")

# Of alternatives, the first of these that is there is the one to read.
_PREFERRED = ("lem", "corr", "reg", "expan", "add", "staff", "layer", "measure")
_EDITORIAL = ("app", "lem", "rdg", "choice", "corr", "sic", "reg", "orig", "expan", "abbr",
              "subst", "add", "supplied", "unclear", "damage", "restore", "ossia")  # fmt: skip
_POINTERS = ("startid", "endid", "plist")
_DEEPEST_COPY = 32
_MOST_COPIED = 1_000_000  # elements
_LONG_SIGNS = ("multiRest", "multiRpt", "mRpt2")
_SILENCE = ("mSpace", "space")


def load(data: bytes) -> Element:
    limits.check(data.count(b"<"), limits.XML_TAGS, "XML tags")
    root = parse_xml(_COLON_OF_ID.sub(rb"\1-", data))
    etree.strip_elements(root, etree.Comment, etree.ProcessingInstruction, with_tail=False)
    for element in root.iter("{*}*"):
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("mei", "meiCorpus", "music"):
        raise InputError(f"not MEI: its root element is <{root.tag}>")
    _check_size(root)
    _Copier(root).fill_all()
    _choose_readings(root)
    if root.find(".//measure//measure") is not None:
        raise InputError("it has a measure inside a measure")
    measures = list(root.iter("measure"))
    limits.check(sum(_bars_in(measure) for measure in measures), limits.MEASURES, "measures")
    for measure in measures:
        _spread(measure)
    _check_size(root)
    return root


def target_of(pointer: str | None) -> str:
    return (pointer or "").strip().rpartition("#")[2]


def text_of(element: Element | None) -> str:
    """Without the glyphs of a music font."""
    return " ".join(re.sub("[\ue000-\uf8ff]", "", raw_text_of(element)).split())


def raw_text_of(element: Element | None) -> str:
    if element is None:
        return ""
    inner = ((" " if c.tag == "lb" else raw_text_of(c)) + (c.tail or "") for c in element)
    return (element.text or "") + "".join(inner)


def _check_size(root: Element) -> None:
    limits.check(sum(1 for _ in root.iter("note")), limits.NOTES, "notes")
    limits.check(sum(1 for _ in root.iter("measure")), limits.MEASURES, "measures")


class _Copier:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._by_id = {name: e for e in root.iter() if (name := e.get(ID))}
        self._copied = 0

    def fill_all(self) -> None:
        for element in [e for e in self._root.iter() if _original_name(e)]:
            self._fill(element, 0)

    def _fill(self, element: Element, depth: int) -> None:
        name = _original_name(element)
        original = self._by_id.get(name)
        if original is None:
            if element.get("copyof") and next(element.iterancestors("music"), None) is not None:
                raise InputError(f"a <{element.tag}> is a copy of {name!r}, which is not there")
            return
        limits.check(depth, _DEEPEST_COPY, "copies of copies")
        for inner in [e for e in original.iter() if _original_name(e)]:
            self._fill(inner, depth + 1)
        element.attrib.pop("copyof", "")
        element.attrib.pop("sameas", "")
        for attribute, value in original.items():
            if attribute not in (ID, "n") and element.get(attribute) is None:
                element.set(attribute, value)
        if not len(element) and not (element.text or "").strip():
            self._copied += sum(1 for _ in original.iter())
            limits.check(self._copied, _MOST_COPIED, "copied elements")
            copy = deepcopy(original)
            _rename(copy, f".{self._copied}")
            element.text = copy.text
            element.extend(copy)


def _original_name(element: Element) -> str:
    """`sameas` also links events that are written out in full, and those need no filling."""
    if (same := element.get("sameas")) and not len(element) and element.get("pname") is None:
        return target_of(same.split()[0] if same.split() else "")
    return target_of(element.get("copyof"))


def _rename(copy: Element, suffix: str) -> None:
    """So that the ties and slurs inside a copy point at its own notes."""
    names = {name for element in copy.iter() if (name := element.get(ID))}
    for element in copy.iter():
        if name := element.get(ID):
            element.set(ID, name + suffix)
        for attribute in _POINTERS:
            if pointers := element.get(attribute):
                own = (p + suffix * (target_of(p) in names) for p in pointers.split())
                element.set(attribute, " ".join(own))


def _choose_readings(root: Element) -> None:
    for choice in list(root.iter("app", "choice", "ossia")):
        options = list(choice)
        best = next((o for tag in _PREFERRED for o in options if o.tag == tag), None)
        if choice.find("*/expansion") is not None:
            best = None  # no correction, but other ways to play it; the usual way comes first
        for option in options:
            if option is not (options[0] if best is None else best):
                choice.remove(option)
    for deleted in root.iterfind(".//restore/del"):
        deleted.tag = "restore"
    etree.strip_elements(root, "del", "annot", with_tail=False)
    for wrapper in root.iter(*_EDITORIAL):
        # An expansion may name a reading, so one that holds bars stays, as a section.
        if wrapper.get(ID) and wrapper.find(".//measure") is not None:
            wrapper.tag = "section"
    etree.strip_tags(root, *_EDITORIAL)


def _spread(measure: Element) -> None:
    """Give a rest or a repeat of several bars as many measures.

    A layer that repeats an earlier bar is left with `<mRpt back="N">`.
    """
    signs, count = list(measure.iter(*_LONG_SIGNS)), _bars_in(measure)
    if not signs:
        return
    following = list(islice(measure.itersiblings("measure"), count - 1))
    # In a score, the other staves play on, and the bars are already there.
    has_room = len(following) == count - 1 and all(
        _is_blank(_same_layer(bar, sign), sign.tag) for bar in following for sign in signs
    )
    is_alone = all(_is_blank(layer, *(s.tag for s in signs)) for layer in measure.iter("layer"))
    is_marked_again = any(bar.find(f".//{s.tag}") is not None for bar in following for s in signs)
    if not has_room or (is_alone and (is_marked_again or signs[0].tag == "multiRest")):
        following = _insert_after(measure, count - 1) if is_alone else []
    for sign in signs:
        tag, bars = "mRest" if sign.tag == "multiRest" else "mRpt", _bars_of(sign)
        for bar in following[: bars - 1]:
            layer = _same_layer(bar, sign, make=True)
            assert layer is not None
            layer[:] = []
            add(layer, tag, back=bars)
        sign.tag = tag
        sign.set("back", str(bars))


def _bars_in(measure: Element) -> int:
    return max(map(_bars_of, measure.iter(*_LONG_SIGNS)), default=1)


def _bars_of(sign: Element) -> int:
    return 2 if sign.tag == "mRpt2" else max(whole_number(sign.get("num")), 1)


def _is_blank(layer: Element | None, *tags: str) -> bool:
    allowed = (*_SILENCE, "mRest", "clef", *tags)
    return layer is None or all(event.tag in allowed for event in layer)


def _same_layer(measure: Element, sign: Element, make: bool = False) -> Element | None:
    """The layer of another measure that goes on from the one that holds `sign`."""
    found = measure
    for tag in ("staff", "layer"):
        number = next((owner.get("n") for owner in sign.iterancestors(tag)), None)
        child = next((c for c in found.iterchildren(tag) if c.get("n") == number), None)
        if child is None and not make:
            return None
        found = add(found, tag, n=number) if child is None else child
    return found


def _insert_after(measure: Element, count: int) -> list[Element]:
    number, closing = measure.get("n", ""), measure.attrib.pop("right", "") if count else ""
    added = [etree.Element("measure") for _ in range(count)]
    for offset, bar in reversed(list(enumerate(added, 1))):
        if number.isdecimal():
            bar.set("n", str(whole_number(number) + offset))
        measure.addnext(bar)
    if closing:
        added[-1].set("right", closing)
    return added
