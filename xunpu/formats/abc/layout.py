"""Which voices share a staff, and which staves an instrument: the %%score directive."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from xunpu.formats.abc.voice import UntimedEvent, VoiceState
from xunpu.formats.instruments import program_named
from xunpu.score import Part


@dataclass(frozen=True)
class Seat:
    voice: VoiceState
    part: int
    staff: int
    rank: int  # on its staff, from 1
    staff_voices: int


def lay_out(voices: Mapping[str, VoiceState], directive: str) -> tuple[list[Part], list[Seat]]:
    """Voices that are grouped but sound differently are kept apart, since a part has one sound."""
    parts: list[Part] = []
    seats: list[Seat] = []
    for group in _groups(voices, directive):
        members = [(number, voice) for number, staff in enumerate(group) for voice in staff]
        stated = (voice.program for _, voice in members if voice.program is not None)
        program = next(stated, None)
        sounds = [_sound(voice, program) for _, voice in members]
        for sound in dict.fromkeys(sounds):
            own = [member for member, its in zip(members, sounds, strict=True) if its == sound]
            staves = [[v for _, v in staff] for _, staff in groupby(own, lambda member: member[0])]
            for number, staff in enumerate(staves, 1):
                for rank, voice in enumerate(staff, 1):
                    seats.append(Seat(voice, len(parts), number, rank, len(staff)))
            names = " / ".join(dict.fromkeys(voice.name for _, voice in own if voice.name))
            parts.append(_part(names, len(staves), sound))
    return parts, seats


@dataclass(frozen=True)
class _Sound:
    program: int | None
    transposition: tuple[int, int]
    is_drums: bool


def _sound(voice: VoiceState, program: int | None) -> _Sound:
    items = (item for bar in voice.bars for layer in bar.layers for item in layer)
    first = next(
        (item for item in items if isinstance(item, UntimedEvent) and not item.is_rest), None
    )
    return _Sound(
        program if voice.program is None else voice.program,
        first.transposition if first else (0, 0),
        bool(first and first.heads[0].drum is not None),
    )


def _part(name: str, staves: int, sound: _Sound) -> Part:
    program = program_named(name) or 0 if sound.program is None else sound.program
    return Part(name or "Piano" * (staves > 1 and not program), staves, program, sound.is_drums)


def _groups(voices: Mapping[str, VoiceState], directive: str) -> list[list[list[VoiceState]]]:
    """Instruments, their staves, and each staff's voices. Voices that go unnamed come last."""
    waiting = dict(voices)
    groups: list[list[list[VoiceState]]] = []
    in_brace = in_staff = False
    for token in re.findall(r"[(){}]|[^\s(){}\[\]|*]+", directive):
        if token == ")":
            in_staff = False
        elif token in "{}":
            in_brace = token == "{"
            groups += [[]] * in_brace
        elif token == "(" or token in waiting:
            if not in_staff:
                groups += [[]] * (not in_brace)
                groups[-1].append([])
            if token == "(":
                in_staff = True
            else:
                groups[-1] = groups[-1] or [[]]
                groups[-1][-1].append(waiting.pop(token))
    for voice in waiting.values():
        if voice.is_merged and groups and groups[-1]:
            groups[-1][-1].append(voice)
        else:
            groups.append([[voice]])
    return groups
