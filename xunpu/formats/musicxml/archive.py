"""MXL: a score in a zip archive, with the pictures and other files that it names."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import unquote

from lxml import etree

from xunpu import limits
from xunpu.errors import InputError
from xunpu.formats.musicxml.document import load
from xunpu.xml import add, parse_xml

_MEDIA_TYPE = "application/vnd.recordare.musicxml"
_LINK = "{http://www.w3.org/1999/xlink}href"


def is_archive(data: bytes) -> bool:
    return data.startswith(b"PK")


@contextmanager
def _opened(data: bytes) -> Iterator[tuple[zipfile.ZipFile, str]]:
    """The archive, and the score's name in it."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.check(size, limits.SCORE_BYTES, "bytes when unpacked")
            container = parse_xml(archive.read("META-INF/container.xml"))
            yield archive, next(container.iter("{*}rootfile")).get("full-path", "")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"damaged or cut-off MXL archive ({error})") from error
    except (KeyError, StopIteration) as error:
        raise InputError("the archive holds no MusicXML score") from error


def unpack(data: bytes) -> bytes:
    """The score inside an archive."""
    with _opened(data) as (archive, name):
        return archive.read(name)


def attachments_in(data: bytes, document: bytes) -> tuple[tuple[str, bytes], ...]:
    """The files of an archive that its score, `document`, names; each by that name."""
    found = {}
    with _opened(data) as (archive, score):
        if set(archive.namelist()) <= {score, "mimetype", "META-INF/container.xml"}:
            return ()
        linking = load(document).iter("image", "credit-image", "link", "opus", "part-link")
        names = {unquote(element.get("source") or element.get(_LINK) or "") for element in linking}
        for name in sorted(names):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(score), name))
            for member in (m for m in (name, beside) if m != score and m in archive.namelist()):
                found[posixpath.normpath(name).lstrip("/")] = archive.read(member)
    return tuple(found.items())


def pack(musicxml: bytes, attachments: Sequence[tuple[str, bytes]] = ()) -> bytes:
    # The score lies deep enough for a name such as "../logo.png" to stay inside the archive.
    folder = "score/" * max((name.split("/").count("..") for name, _ in attachments), default=0)
    others = {posixpath.normpath(folder + name): content for name, content in attachments}
    name = f"{folder}score.musicxml"
    container = etree.Element("container")
    add(add(container, "rootfiles"), "rootfile", full_path=name, media_type=f"{_MEDIA_TYPE}+xml")
    listing = etree.tostring(container, xml_declaration=True, encoding="UTF-8")
    own = {"META-INF/container.xml": listing, name: musicxml}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # The specification wants this member first, and not compressed.
        archive.writestr(zipfile.ZipInfo("mimetype"), _MEDIA_TYPE)
        for member, content in (own | others | own).items():
            archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
