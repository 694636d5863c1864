"""The title, the composer and the parts' names and instruments, changed where they stand."""

from xunpu.formats.musicxml import names
from xunpu.formats.musicxml.durations import number_in
from xunpu.score import Part, Score
from xunpu.xml import Element, add, remove, selected

# The order that the schema gives to the children of each element that is changed here.
_ORDERS = {
    "score-partwise": "work movement-number movement-title identification defaults credit "
    "part-list part",
    "work": "work-number work-title opus",
    "identification": "creator rights encoding source relation miscellaneous",
    "score-part": "identification part-link part-name part-name-display part-abbreviation "
    "part-abbreviation-display group score-instrument player midi-device midi-instrument",
    "midi-instrument": "midi-channel midi-name midi-bank midi-program midi-unpitched volume pan "
    "elevation",
}
_COMPOSER = "identification/creator[@type='composer']"
_SIDES = {"title": "center", "composer": "right"}
_OTHER_NAMES = ("part-name-display", "part-abbreviation", "part-abbreviation-display")


def title_of(root: Element) -> str:
    return _stated_or_printed(root, "title", "work/work-title", "movement-title")


def composer_of(root: Element) -> str:
    return _stated_or_printed(root, "composer", _COMPOSER)


def _stated_or_printed(root: Element, kind: str, *paths: str) -> str:
    texts = [(root.findtext(path) or "").strip() for path in paths]
    for credit in _first_page(root):
        if credit.findtext("credit-type") == kind:
            lines = (words.text or "" for words in credit.iterfind("credit-words"))
            texts.append(" ".join(" ".join(lines).split()))
    return names.first_real(texts)


def _first_page(root: Element) -> list[Element]:
    return [credit for credit in root.iterfind("credit") if credit.get("page", "1") == "1"]


def patch_heading(root: Element, old: Score, new: Score) -> None:
    if old.title != new.title:
        movement = root.find("movement-title")
        if movement is not None and (movement.text or "").strip() == old.title:
            _write(movement, new.title)
        if root.findtext("work/work-title") or movement is None or not movement.text:
            _write(_child(_child(root, "work"), "work-title"), new.title)
        _patch_credits(root, "title", old.title, new.title)
    if old.composer != new.composer:
        creator = root.find(_COMPOSER)
        if creator is None:
            creator = _added(_child(root, "identification"), "creator", type="composer")
        _write(creator, new.composer)
        _patch_credits(root, "composer", old.composer, new.composer)
    listings = {listing.get("id"): listing for listing in root.iterfind("part-list/score-part")}
    for element, was, now in zip(root.findall("part"), old.parts, new.parts, strict=False):
        if (listing := listings.get(element.get("id"))) is not None:
            _patch_part(listing, was, now)


def _patch_credits(root: Element, kind: str, old: str, new: str) -> None:
    """What the first page prints is stated apart from what the file is called, and may differ."""
    credits = [words for credit in _first_page(root) for words in credit.iterfind("credit-words")]
    named = [words for words in credits if old and (words.text or "").strip() == old]
    if not named:
        named = [words for words in credits if _kind_of(words, credits) == kind][:1]
        for words in named:
            for further_line in selected(words, "following-sibling::credit-words[not(@default-y)]"):
                remove(further_line)
    for words in named:
        _write(words, new)
    if credits and new and not named:
        credit = _added(root, "credit", page=1)
        add(credit, "credit-type", kind)
        top = max(number_in(words.get("default-y")) for words in credits)
        add(credit, "credit-words", new, default_y=round(top), justify=_SIDES[kind], valign="top")


def _kind_of(words: Element, credits: list[Element]) -> str:
    """Older files give no kind. The title is the largest, and the composer far to its right."""
    if stated := words.findtext("../credit-type"):
        return stated
    largest = max(credits, key=lambda other: number_in(other.get("font-size")))
    own, titles = (number_in(each.get("default-x")) for each in (words, largest))
    if words.get("justify") == "right" or own > 1.5 * titles > 0:
        return "composer"
    return "title" if words is largest else ""


def _patch_part(listing: Element, old: Part, new: Part) -> None:
    if old.name != new.name:
        _write(name := _child(listing, "part-name"), new.name)
        name.attrib.pop("print-object", "")
        for outdated in list(listing.iterchildren(*_OTHER_NAMES)):
            remove(outdated)
    if old.program != new.program:
        instrument = _child(listing, "score-instrument", id=f"{listing.get('id')}-I1")
        if not len(instrument):
            add(instrument, "instrument-name", new.name)
        # Other programs go by this name of a sound rather than by the program.
        for sound in instrument.findall("instrument-sound"):
            remove(sound)
        midi = _child(listing, "midi-instrument", id=instrument.get("id"))
        _write(_child(midi, "midi-program"), str(new.program + 1))


def _child(parent: Element, tag: str, **attributes: object) -> Element:
    """Made, with these attributes, if there is none."""
    found = parent.find(tag)
    return _added(parent, tag, **attributes) if found is None else found


def _added(parent: Element, tag: str, **attributes: object) -> Element:
    order = _ORDERS[parent.tag].split()
    later = next((child for child in parent if child.tag in order[order.index(tag) + 1 :]), None)
    made = add(parent, tag, None, **attributes)
    if later is not None:
        later.addprevious(made)
    return made


def _write(element: Element, text: str) -> None:
    written = add(element, "text", text)  # which leaves out what XML cannot hold
    element.text = written.text
    remove(written)
