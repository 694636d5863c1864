"""The bars of all voices, side by side, as measures."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from xunpu import limits
from xunpu.formats.abc.layout import Seat
from xunpu.formats.abc.notes import PlacedLayer, place
from xunpu.formats.abc.voice import LayeredBar, UntimedEvent, VoiceState
from xunpu.formats.bars import check_length, with_bar_rests
from xunpu.notation.accidentals import with_accidentals
from xunpu.notation.clefs import BASS, TREBLE
from xunpu.notation.staves import voice_number
from xunpu.score import Clef, Direction, Measure, Metre, Note, Part

_ZERO = Fraction(0)
_FREE_METRE = Metre(4, 4)
_BASS_BELOW = 56  # the mean MIDI number under which a voice with no clef gets a bass clef


def measures_of(parts: Sequence[Part], seats: Sequence[Seat]) -> tuple[list[Measure], list[int]]:
    """The measures, and the indices of those in which the voices differ in length."""
    for seat in seats:
        _tidy(seat.voice, is_first_on_staff=seat.rank == 1)
    count = max(len(seat.voice.bars) for seat in seats)
    limits.check(count * len(seats), limits.NOTES, "notes")
    measures, uneven = [], []
    clefs: dict[tuple[int, int], Clef] = {}
    for index in range(count):
        bars = [(seat, seat.voice.bars[index]) for seat in seats if index < len(seat.voice.bars)]
        layers = [_layers(seat, bar) for seat, bar in bars]
        if len({voice[0].end for voice in layers} - {0}) > 1:
            uneven.append(index)
        placed = [layer for voice in layers for layer in voice]
        measure = _measure([bar for _, bar in bars], placed, parts, _signatures(seats, index))
        measures.append(replace(measure, clefs=_changes(measure.clefs, clefs)))
    return measures, uneven


def _tidy(voice: VoiceState, is_first_on_staff: bool) -> None:
    """Move the signs that stand on the wrong side of a barline, and open with a clef."""
    bars = voice.bars
    if bars[-1].is_empty:
        signs = bars.pop().layers[0]
        bars[-1].layers[0] += [sign for sign in signs if isinstance(sign, Direction)]
    for bar, following in pairwise(bars):
        layer = bar.layers[0]
        last = max(
            (i for i, item in enumerate(layer) if isinstance(item, UntimedEvent)), default=-1
        )
        after = layer[last + 1 :]
        layer[last + 1 :] = [sign for sign in after if not _opens(sign)]
        following.layers[0][:0] = filter(_opens, after)
    if is_first_on_staff:
        bars[0].layers[0].insert(0, _fitting_clef(voice))


def _opens(sign: UntimedEvent | Direction | Clef) -> bool:
    if isinstance(sign, Direction):
        return sign.kind in ("tempo", "rehearsal", "chord", "program")
    return isinstance(sign, Clef)


def _fitting_clef(voice: VoiceState) -> Clef:
    events = (
        item for bar in voice.bars for item in bar.layers[0] if isinstance(item, UntimedEvent)
    )
    midis = [head.pitch.midi for event in events for head in event.heads if head.pitch]
    return BASS if midis and sum(midis) < _BASS_BELOW * len(midis) else TREBLE


def _layers(seat: Seat, bar: LayeredBar) -> list[PlacedLayer]:
    layers: list[PlacedLayer] = []
    for number, layer in enumerate(bar.layers):
        start = (
            layers[0].ends.get(bar.overlay_from, _ZERO) if number and bar.overlay_from else _ZERO
        )
        voice = voice_number(seat.staff, seat.rank + number * seat.staff_voices)
        blank = Note("", start, _ZERO, part=seat.part, staff=seat.staff, voice=voice)
        layers.append(place(layer, blank))
    return layers


def _signatures(seats: Sequence[Seat], index: int) -> tuple[int, ...]:
    leaders = (seat.voice.bars for seat in seats if (seat.staff, seat.rank) == (1, 1))
    return tuple(bars[min(index, len(bars) - 1)].signature.sharps for bars in leaders)


def _measure(
    bars: list[LayeredBar],
    layers: list[PlacedLayer],
    parts: Sequence[Part],
    signatures: tuple[int, ...],
) -> Measure:
    held = max(layer.end for layer in layers)
    # A change of metre is often written in one voice only.
    metres = [bar.metre for bar in bars if bar.metre]
    metre = min(metres, key=lambda metre: metre.quarters != held, default=None)
    length = held or (metre or _FREE_METRE).quarters
    check_length(length)
    notes = with_bar_rests([note for layer in layers for note in layer.notes], parts, length)
    signs = [sign for layer in layers for sign in layer.signs]
    directions = (_shared(sign) for sign in signs if isinstance(sign, Direction))
    return Measure(
        *("", "", length, metre or _FREE_METRE, signatures),
        notes=with_accidentals(notes, signatures),
        directions=tuple(dict.fromkeys(directions)),
        clefs=tuple(sign for sign in signs if isinstance(sign, Clef)),
        barline=max(bar.barline for bar in bars),
        repeat_start=any(bar.repeat_start for bar in bars),
        repeat_times=max(bar.repeat_times for bar in bars),
        ending=max(bar.ending for bar in bars),
        metre_printed=metre is not None,
        mode=bars[0].signature.mode,
    )


def _shared(direction: Direction) -> Direction:
    """What holds for all players stands once, over the top staff."""
    if direction.kind in ("tempo", "rehearsal", "jump"):
        return replace(direction, part=0, staff=1)
    return replace(direction, staff=1) if direction.kind == "chord" else direction


def _changes(stated: Sequence[Clef], in_force: dict[tuple[int, int], Clef]) -> tuple[Clef, ...]:
    """The clefs that differ from those `in_force`, which is brought up to date."""
    latest = {(clef.part, clef.staff, clef.onset): clef for clef in stated}
    changes = []
    for _, clef in sorted(latest.items()):
        if in_force.get((clef.part, clef.staff)) != replace(clef, onset=_ZERO):
            in_force[clef.part, clef.staff] = replace(clef, onset=_ZERO)
            changes.append(clef)
    return tuple(changes)
