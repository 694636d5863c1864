"""The shape of an MEI work: its movements, their separate parts, and their expansions."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import zip_longest

from lxml import etree

from xunpu import limits
from xunpu.formats.mei.document import ID, target_of
from xunpu.xml import Element, add, remove

_MOST_NESTED = 32  # expansions


def scores_of(root: Element) -> Iterator[Element]:
    """One element for each movement; the header's incipits are none."""
    for element in list(root.iter("score", "parts")):
        movement = element.getparent()
        if movement is None or next(element.iterancestors("meiHead"), None) is not None:
            continue
        if element.tag == "score":
            yield _barred(element)
        elif movement.find("score") is None and element.find("part") is not None:
            yield _side_by_side([_barred(part) for part in element.iterchildren("part")])


def _barred(score: Element) -> Element:
    """Staves that stand in a section with no measure around them get one."""
    for section in score.iter("section"):
        if staves := section.findall("staff"):
            staves[0].addprevious(measure := etree.Element("measure"))
            measure.extend(staves)
    return score


def _side_by_side(parts: list[Element]) -> Element:
    """The first part, with the staves of the others moved into its measures."""
    group = etree.Element("staffGrp", symbol="bracket")
    for index, part in enumerate(parts):
        own = add(group, "staffGrp", label=part.get("label"))
        for element in part.iter():
            name = "n" if element.tag in ("staff", "staffDef") else "staff"
            if numbers := element.get(name, "1" if name == "n" else ""):
                element.set(name, " ".join(f"{index}.{number}" for number in numbers.split()))
        _bind_definitions(part, own)
    for first, *others in zip_longest(*(list(part.iter("measure")) for part in parts)):
        first = add(parts[0], "measure") if first is None else first
        for other in others:
            first.extend([] if other is None else list(other))
    parts[0].insert(0, definition := etree.Element("scoreDef"))
    definition.append(group)
    return parts[0]


def _bind_definitions(part: Element, group: Element) -> None:
    """Make a part's definitions speak of its own staves only, from inside the next measure."""
    group.extend(_copies(next(part.iter("staffGrp"), part)))
    numbers = dict.fromkeys(staff.get("n") for staff in part.iter("staff"))
    waiting: list[Element] = []
    for element in list(part.iter("scoreDef", "staffDef", "measure")):
        if element.tag == "measure":
            element[:0], waiting = waiting, []
        elif element.tag == "scoreDef":
            for number in numbers:
                waiting.append(own := etree.Element("staffDef"))
                own.attrib.update(element.attrib)
                own.set("n", number or "")
                own.extend(map(deepcopy, element.iterchildren("keySig", "meterSig")))
            remove(element)
        elif next(element.iterancestors("measure"), None) is None:
            waiting.append(element)


def _copies(owner: Element) -> list[Element]:
    if owner.tag == "staffGrp":
        return [deepcopy(owner)]
    return [deepcopy(staff) for staff in owner.iterfind("staffDef")]


def expanded_order(score: Element, measures: list[Element]) -> list[int]:
    """The indices of a movement's measures, as the first expansion of each section orders them."""
    index_of = {measure: index for index, measure in enumerate(measures)}
    by_id = {element.get(ID): element for element in score.iter("section", "ending", "measure")}
    order: list[int] = []

    def play(element: Element, depth: int) -> None:
        limits.check(depth, _MOST_NESTED, "expansions within one another")
        if element in index_of:
            order.append(index_of[element])
            limits.check(len(order), limits.MEASURES, "measures to play")
        elif (expansion := element.find("expansion")) is not None:
            for name in expansion.get("plist", "").split():
                if (member := by_id.get(target_of(name))) is element:
                    play_all(element, depth)
                elif member is not None and next(member.iter("measure"), None) is not None:
                    play(member, depth + 1)
        else:
            play_all(element, depth)

    def play_all(element: Element, depth: int) -> None:
        for child in element:
            play(child, depth)

    play(score, 0)
    return order
