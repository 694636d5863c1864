"""Parsing and building XML, with no entities and no network."""

import codecs
import re
from typing import cast

from lxml import etree

from xunpu.errors import InputError

Element = etree._Element

_DECLARATION_BYTES = 60
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xml(data: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding=_encoding(data))
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"damaged or cut-off XML ({error.msg})") from error
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def _encoding(data: bytes) -> str | None:
    """An editor that saves a file in another encoding leaves its declaration as it was."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-16be"
    is_utf_8 = data.startswith(codecs.BOM_UTF8) or b"utf-16" in data[:_DECLARATION_BYTES].lower()
    return "utf-8" if is_utf_8 else None


def new_element(tag: str) -> Element:
    return etree.Element(tag)


def add(parent: Element, tag: str, text: object = None, **attributes: object) -> Element:
    """Append a child. An underscore in an attribute's name stands for a hyphen."""
    child = etree.SubElement(parent, tag)
    for name, value in attributes.items():
        if value is not None:
            child.set(name.replace("_", "-"), str(value))
    if text is not None:
        words = str(text)
        child.text = words if words.isprintable() else _NOT_XML.sub("", words)
    return child


def remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def selected(element: Element, xpath: str) -> list[Element]:
    """For a path that leads to elements."""
    return cast(list[Element], element.xpath(xpath))


def whole_number(text: str | None, default: int = 0) -> int:
    """The first whole number in a text; other programs write "2.0", " 2" or "2a"."""
    found = re.search(r"-?\d{1,9}", text or "")
    return int(found[0]) if found else default
