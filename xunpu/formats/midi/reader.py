"""A MIDI file as a notated score that remembers how it was played."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from xunpu import limits
from xunpu.advice import Advised
from xunpu.errors import InputError
from xunpu.formats.midi.events import MidiContents, MidiTrack, read_events
from xunpu.formats.midi.quantise import fits_grid, quantise
from xunpu.inference import Array
from xunpu.notation import notate
from xunpu.notation.rhythm import GRID
from xunpu.notation.spelling import estimate_key, spell
from xunpu.notation.voices import assign_hands
from xunpu.performance.beats.tracking import find_pulse
from xunpu.score import Direction, Key, Measure, Metre, Part, Played, Score, Tone
from xunpu.score.hints import NO_HINTS, Hints
from xunpu.score.model import numbered

_KEYBOARDS = range(8)  # General MIDI programs
_FEWEST_FOR_BEATS = 8  # notes
_HANDS_APART = 5  # semitones, at least
_LOW_PERCENTILE = 15
_RARELY, _WIDEST_LINE = 0.1, 30  # a melody's notes overlap; its semitones
_ONE_CHORD = 0.07  # quarters
_RUBATO = 6  # so many tempos are not printed


@dataclass(frozen=True)
class Sketch:
    """The file's music on the grid, in measures that are still empty."""

    parts: tuple[Part, ...]
    measures: list[Measure]
    tones: list[Tone]
    lead_in: Fraction
    notices: tuple[str, ...]


def read_midi(data: bytes, hints: Hints = NO_HINTS) -> Score:
    events = read_events(data)
    sketch = sketch_of(events, hints)
    staves = [(i, s + 1) for i, part in enumerate(sketch.parts) for s in range(part.staves)]
    measures = notate(sketch.tones, sketch.measures, staves, lead_in=sketch.lead_in)
    score = Score(sketch.parts, tuple(measures), notices=sketch.notices)
    return score.noting("Left out: the words of the song.") if events.has_words else score


def sketch_of(events: MidiContents, hints: Hints = NO_HINTS) -> Sketch:
    if not events.tracks:
        raise InputError("it holds no notes")
    events, notices = _on_a_grid(events, hints)
    parts: list[Part] = []
    tones: list[Tone] = []
    for tracks in _grouped(events.tracks):
        staves = _staves(tracks)
        for staff, track in enumerate(staves, 1):
            tones += _tones(track, len(parts), staff)
        first = tracks[0]
        name = "Piano" if len(staves) > 1 and first.program < 3 else first.name
        name = name or ("Drums" if first.is_drums else "Melody")
        parts.append(Part(name, len(staves), first.program, first.is_drums))
    tones.sort(key=lambda tone: (float(tone.onset), tone.midi))
    pitched = [tone for tone in tones if not tone.is_drum]
    keys = _keys(events, pitched, hints)
    spell(pitched, [_in_force(keys, float(tone.onset)) for tone in pitched])
    states_mode = bool(hints.key) or any(key.is_minor for _, key in events.keys)
    measures, origin, lead_in = _measures(events, tones, keys, parts, states_mode)
    for tone in tones:
        tone.onset -= origin
    return Sketch(tuple(parts), measures, tones, lead_in, notices)


def _on_a_grid(events: MidiContents, hints: Hints) -> tuple[MidiContents, tuple[str, ...]]:
    """The events in quarters that are the music's own, with the first downbeat at 0."""
    onsets, ends, pitches, velocities = (
        np.concatenate([getattr(track, name) for track in events.tracks])
        for name in ("onsets", "ends", "pitches", "velocities")
    )
    if len(onsets) < _FEWEST_FOR_BEATS or fits_grid(onsets):
        metres = [(0.0, hints.metre)] if hints.metre else events.metres
        events = replace(
            events, metres=metres if metres and not metres[0][0] else [(0.0, Metre(4, 4)), *metres]
        )
        if hints.tempo:
            events = replace(events, tempos=[(0.0, hints.tempo)])
        if hints.pickup is not None:
            shift = (
                float(-hints.pickup % events.metres[0][1].quarters) - round(onsets.min() * 12) / 12
            )
            events = _retimed(events, lambda times: np.maximum(times + shift, 0))
        return events, ()
    seconds = events.seconds
    pulse = find_pulse(seconds(onsets), seconds(ends), pitches, velocities, hints)
    places = pulse.quarters(pulse.seconds)
    rates = 60 * np.diff(places) / np.diff(pulse.seconds)
    events = _retimed(events, lambda times: pulse.quarters(seconds(times)))
    tempos = list(zip(places[:-1].tolist(), rates.tolist(), strict=True))
    finding = (
        f"The notes don't fit the file's grid, so their beats were found: {pulse.metre} at about "
        f"{np.median(rates):.0f} quarters a minute."
    )
    notice = Advised.on("found beats", finding, "--meter, --tempo and --pickup correct this.")
    return replace(events, metres=[(0.0, pulse.metre)], tempos=tempos), (notice,)


def _retimed(events: MidiContents, move: Callable[[Array], Array]) -> MidiContents:
    def moved(time: float) -> float:
        return float(move(np.array(time))) if time else 0.0

    return MidiContents(
        [
            replace(
                track,
                onsets=move(track.onsets),
                ends=move(track.ends),
                pedals=tuple((moved(time), kind, is_down) for time, kind, is_down in track.pedals),
            )
            for track in events.tracks
        ],
        [(moved(time), metre) for time, metre in events.metres],
        [(moved(time), key) for time, key in events.keys],
        [(moved(time), tempo) for time, tempo in events.tempos],
    )


def _grouped(tracks: list[MidiTrack]) -> list[list[MidiTrack]]:
    """Tracks by part. Those of one keyboard instrument are its hands or voices."""
    groups: dict[object, list[MidiTrack]] = {}
    for index, track in enumerate(tracks):
        is_keyboard = track.program in _KEYBOARDS and not track.is_drums
        groups.setdefault(("keyboard", track.program) if is_keyboard else index, []).append(track)
    return list(groups.values())


def _staves(tracks: list[MidiTrack]) -> list[MidiTrack]:
    tracks = sorted(tracks, key=lambda track: -track.pitches.mean())
    # Two tracks are the hands, unless the upper holds the bass too, and the other only doubles it.
    is_above = (
        len(tracks) == 2 and tracks[0].pitches.mean() > tracks[1].pitches.mean() + _HANDS_APART
    )
    if is_above and np.percentile(tracks[0].pitches, _LOW_PERCENTILE) > tracks[1].pitches.mean():
        return tracks
    columns = {
        name: np.concatenate([getattr(track, name) for track in tracks])
        for name in ("onsets", "ends", "pitches", "velocities")
    }
    order = np.argsort(columns["onsets"], kind="stable")
    onsets, ends, pitches = (columns[name][order] for name in ("onsets", "ends", "pitches"))
    overlapping = np.sum(ends[:-1] - onsets[1:] > 0.5 * (ends - onsets)[:-1])
    is_line = overlapping < _RARELY * len(onsets) and np.ptp(pitches) <= _WIDEST_LINE
    staff = np.ones(len(order), int)
    if tracks[0].program in _KEYBOARDS and not tracks[0].is_drums and not is_line:
        # Notes of one played chord are a little apart, but must be dealt out together.
        chords = np.cumsum(np.diff(onsets, prepend=-1) > _ONE_CHORD).tolist()
        tones = [
            Tone(Fraction(c), Fraction(1), p) for c, p in zip(chords, pitches.tolist(), strict=True)
        ]
        assign_hands(tones)
        staff = np.array([tone.staff for tone in tones])
    return [
        replace(
            tracks[0], **{name: column[order][staff == hand] for name, column in columns.items()}
        )
        for hand in np.unique(staff)
    ]


def _tones(track: MidiTrack, part: int, staff: int) -> list[Tone]:
    starts, stops = quantise(track.onsets, track.ends)
    columns = (starts, stops, track.pitches, track.onsets, track.ends, track.velocities)
    return [
        Tone(
            *(Fraction(start, GRID), Fraction(stop - start, GRID), pitch, part, staff),
            played=Played(onset - start / GRID, end - onset, velocity),
            is_drum=track.is_drums,
        )
        for start, stop, pitch, onset, end, velocity in zip(
            *(c.tolist() for c in columns), strict=True
        )
    ]


def _keys(events: MidiContents, tones: list[Tone], hints: Hints) -> list[tuple[float, Key]]:
    heard = estimate_key(tones)
    # Most programs write C major into every file, so on its own that says nothing.
    if hints.key or all(key == Key(0) for _, key in events.keys):
        return [(0.0, hints.key or heard)]
    return [
        (time, key if key.is_minor else Key.of_signature(key.signature, heard.mode))
        for time, key in events.keys
    ]


def _in_force(changes: list[tuple[float, Key]], time: float) -> Key:
    return changes[max(0, bisect_right(changes, time + 1e-6, key=lambda c: c[0]) - 1)][1]


def _measures(
    events: MidiContents,
    tones: list[Tone],
    keys: list[tuple[float, Key]],
    parts: list[Part],
    states_mode: bool,
) -> tuple[list[Measure], Fraction, Fraction]:
    """Empty measures under the tones, the time at which they start, and the first one's lead-in."""
    changes = list({Fraction(round(8 * t), 8): metre for t, metre in events.metres}.items())
    first, last = tones[0].onset, max(tone.end for tone in tones)
    frames: list[tuple[Fraction, Fraction, Metre]] = []
    for (now, metre), (until, _) in zip(changes, [*changes[1:], (last + 1000, None)], strict=True):
        while now < min(until, last):
            length = min(metre.quarters, until - now)
            if now + length > first:
                frames.append((now, length, metre))
            now += length
            limits.check(len(frames), limits.MEASURES, "measures")
    origin, length, metre = frames[0]
    if len(frames) > 1 and length * 2 <= frames[1][2].quarters and not origin:
        metre = frames[1][2]  # a pickup, stated as a bar with a metre of its own
    elif len(frames) > 1 and (first - origin) * 2 >= length:
        rest = (first - origin) // Fraction(1, 2) * Fraction(1, 2)
        origin, length = origin + rest, length - rest
    frames[0] = origin, length, metre
    directions = _directions(events, [start for start, _, _ in frames])
    measures = [
        Measure(
            *(f"m{index}", "", length, metre),
            signatures=tuple(
                0 if p.is_drums else _in_force(keys, float(start)).signature for p in parts
            ),
            directions=tuple(directions[index]),
            mode=_in_force(keys, float(start)).mode if states_mode else "",
        )
        for index, (start, length, metre) in enumerate(frames)
    ]
    measures[-1] = replace(measures[-1], barline="light-heavy")
    return list(numbered(measures)), origin, metre.quarters - length


def _directions(events: MidiContents, starts: list[Fraction]) -> list[list[Direction]]:
    said = [(time, "tempo", f"{tempo:.5g}", 0) for time, tempo in events.tempos]
    for part, tracks in enumerate(_grouped(events.tracks)):
        down: set[str] = set()
        for time, kind, is_down in sorted({press for track in tracks for press in track.pedals}):
            if is_down != (kind in down):
                said.append((time, kind, "start" if is_down else "stop", part))
                down ^= {kind}
    found: list[dict[object, Direction]] = [{} for _ in starts]
    end = starts[-1] + events.metres[-1][1].quarters
    for time, kind, text, part in said:
        place = max(Fraction(round(time * GRID), GRID), starts[0])
        index = bisect_right(starts, place) - 1
        is_shown = kind == "tempo" and (place == starts[0] or len(events.tempos) < _RUBATO)
        if place < end:
            direction = Direction(place - starts[index], kind, text, part, printed=is_shown)
            found[index][place, kind, part, kind != "tempo" and text] = direction
    return [list(directions.values()) for directions in found]
