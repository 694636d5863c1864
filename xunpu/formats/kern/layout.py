"""Which spines are which instruments and staves."""

import html
import re
from dataclasses import dataclass
from itertools import groupby, takewhile

from xunpu.formats.instruments import ON_TWO_STAVES, VOICE, program_named
from xunpu.score import Part, StaffId

# General MIDI programs, by Humdrum's instrument codes.
_PROGRAMS = {
    "piano": 0, "forte": 0, "cemba": 6, "clavi": 7, "clest": 8, "glock": 9, "vibra": 11,
    "marim": 12, "xylo": 13, "chime": 14, "campn": 14, "caril": 14, "dulc": 15, "hammd": 16,
    "organ": 19, "porta": 19, "reedo": 20, "accor": 21, "armon": 22, "guitr": 24, "liuto": 24,
    "ukule": 24, "mando": 25, "eguit": 27, "bguit": 33, "violn": 40, "viola": 41, "viols": 40,
    "violt": 41, "violb": 42, "cello": 42, "cbass": 43, "arpa": 46, "timpa": 47, "tromp": 56,
    "cornt": 56, "bugle": 56, "tromt": 57, "troma": 57, "tromb": 57, "tuba": 58, "cor": 60,
    "saxS": 64, "saxA": 65, "saxT": 66, "saxR": 67, "saxB": 67, "oboe": 68, "oboeD": 68,
    "cangl": 69, "fagot": 70, "fag_c": 70, "clars": 71, "clar": 71, "clara": 71, "clarb": 71,
    "clarp": 71, "picco": 72, "flt": 73, "flt_a": 73, "flt_b": 73, "fltds": 74, "fltda": 74,
    "fltdt": 74, "fltdb": 74, "panpi": 75, "shaku": 77, "sitar": 104, "banjo": 105, "shami": 106,
    "koto": 107, "bagpS": 109, "bagpI": 109, "steel": 114,
    **dict.fromkeys("vox soprn cant canto mezzo calto alto ctenor tenor barit bass".split(), VOICE),
}  # fmt: skip
_CLASSES = {"vox": VOICE, "str": 40, "ww": 73, "bras": 56, "klav": 0}
_NAMES = {
    "soprn": "Soprano", "alto": "Alto", "calto": "Alto", "tenor": "Tenor", "barit": "Baritone",
    "bass": "Bass", "vox": "Voice", "violn": "Violin", "viola": "Viola", "cello": "Cello",
    "cbass": "Double bass", "flt": "Flute", "oboe": "Oboe", "clars": "Clarinet",
    "fagot": "Bassoon", "cor": "Horn", "tromp": "Trumpet", "tromt": "Trombone",
    "cemba": "Harpsichord", "organ": "Organ", "arpa": "Harp", "guitr": "Guitar",
}  # fmt: skip


@dataclass(frozen=True)
class _Track:
    """What the opening lines say of one spine."""

    index: int
    part: str
    name: str
    code: str
    program: int | None
    is_sung: bool


def lay_out(rows: list[list[str]]) -> tuple[list[Part], dict[int, StaffId]]:
    """The parts, and each spine's place. Kern runs upwards; other spines follow their staff."""
    kinds = rows[0]
    unsplit = takewhile(lambda row: len(row) == len(kinds), rows[1:60])
    head = [row for row in unsplit if row[0][0] == "*"]
    indices = [index for index, kind in enumerate(kinds) if kind == "**kern"]
    tracks = [_track(index, kinds, head) for index in reversed(indices)]
    parts: list[Part] = []
    places: dict[int, StaffId] = {}
    for _, group in groupby(tracks, lambda track: _player(track, tracks)):
        own = list(group)
        places |= {track.index: (len(parts), staff) for staff, track in enumerate(own, 1)}
        program = next((track.program for track in own if track.program is not None), 0)
        name = next((track.name for track in own if track.name), _NAMES.get(own[0].code, ""))
        parts.append(Part(name or "Piano" * (len(own) > 1 and not program), len(own), program))
    for index in range(len(kinds)):
        places[index] = places[max((i for i in indices if i <= index), default=indices[0])]
    return parts, places


def _track(index: int, kinds: list[str], head: list[list[str]]) -> _Track:
    def said(pattern: str) -> str:
        found = (re.fullmatch(pattern, row[index]) for row in head)
        return next((match[1] for match in found if match), "")

    name = html.unescape(said(r'\*I"(.*)') or said(r"\*I:\[?(.*?)\]?"))
    code = said(r"\*I([a-z]\w*)")
    if not name and program_named(written_out := said(r"\*I([A-Z][a-z].*)")) is not None:
        name = written_out  # not a code, but people write it
    programs = (_PROGRAMS.get(code), program_named(name or code), _CLASSES.get(said(r"\*IC(\w+)")))
    beside = takewhile(lambda kind: kind != "**kern", kinds[index + 1 :])
    return _Track(
        *(index, said(r"\*part(\d+)"), name, code),
        program=next((program for program in programs if program is not None), None),
        is_sung=any(kind in ("**text", "**silbe") for kind in beside),
    )


def _player(track: _Track, tracks: list[_Track]) -> object:
    """The same for neighbouring spines that one person plays."""
    if track.part:
        return track.part
    keyboard = [other for other in tracks if other.program in (None, *ON_TWO_STAVES)]
    if len(keyboard) > 2:  # a song, whose top spine has the words
        keyboard = [other for other in keyboard if other.program is not None or not other.is_sung]
    programs = {other.program for other in keyboard} - {None}
    names = {other.name for other in keyboard} - {""}
    is_pair = len(keyboard) == 2 and len(programs) < 2 and (len(names) < 2 or bool(programs))
    if is_pair and track in keyboard:
        return "keyboard"
    return (track.program,) if track.program in ON_TWO_STAVES else track.index
