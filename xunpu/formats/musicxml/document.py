"""A MusicXML document as a tree: partwise, and cured of common slips."""

from lxml import etree

from xunpu import limits
from xunpu.errors import InputError
from xunpu.xml import Element, add, parse_xml, remove, whole_number

_DOCTYPE = (
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" '
    '"http://www.musicxml.org/dtds/partwise.dtd">'
)


def load(data: bytes) -> Element:
    limits.check(data.count(b"</note>"), limits.NOTES, "notes")
    limits.check(data.count(b"<"), limits.XML_TAGS, "XML tags")
    root = parse_xml(data)
    if root.tag == "score-timewise":
        _make_partwise(root)
    if root.tag != "score-partwise":
        raise InputError(f"not a MusicXML score: its root element is <{root.tag}>")
    limits.check(max(map(len, root.iterfind("part")), default=0), limits.MEASURES, "measures")
    for setting in list(root.iter("midi-channel", "midi-program", "midi-bank")):
        if whole_number(setting.text) < 1:
            remove(setting)
    return root


def dump(root: Element) -> bytes:
    root.set("version", "4.0")
    etree.indent(root)
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", doctype=_DOCTYPE) + b"\n"


def _make_partwise(root: Element) -> None:
    root.tag = "score-partwise"
    parts: dict[str | None, Element] = {}
    for measure in root.findall("measure"):
        for slice_ in measure.findall("part[@id]"):
            name = slice_.get("id")
            if name not in parts:
                parts[name] = add(root, "part", id=name)
            slice_.tag = "measure"
            del slice_.attrib["id"]
            slice_.attrib.update(measure.attrib)
            parts[name].append(slice_)
        root.remove(measure)
