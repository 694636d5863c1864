"""The follower on real pianists: its place, the mistakes that it names, and what it refuses."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from continuation.live.following.attacks import Attack, attacks_in, keys_in, onsets_in
from continuation.live.following.follower import Follower
from continuation.live.following.mistakes import Mistake
from continuation.live.following.moments import moments_of
from continuation.live.sounds import as_midi, sounds_of
from continuation.live.stream import midi_events
from xunpu import InputError, Score, read
from xunpu.audio.recording import RATE, read_blocks
from xunpu.audio.synthesis import play
from xunpu.files import Row, read_table
from xunpu.inference import Array
from xunpu.practice.copies import only
from xunpu.practice.lines import hand
from xunpu.reporting.figures import Table
from xunpu.score import Measure, Metre, Note, Part, Pitch
from xunpu.score.pitch import nearest_spelling

_TUNED_ON = ("p01", "p02", "p03", "p04")  # the pianists whose takes guided the settings
_SPOILED = {"wrong": 0.03, "missed": 0.015, "extra": 0.015}  # shares of the notes
_SLIPS = (1, 1, 1, 1, 2, 2, 2, 2, 3, 4, 5, 12)  # semitones, up or down
_SAME_TIME = 0.005  # seconds; the alignments are rounded
_EXCERPT = 40  # seconds of each sound that is accepted or refused
_INSTRUMENTS = {"piano": 0, "harpsichord": 6, "guitar": 24, "strings": 48}
_NOISE, _REVERBERATION = 0.3, 0.8  # beside the music's level; seconds
_SIXTEENTHS_A_SECOND = 6  # of the score that is made from a singer's notes

_Onsets = dict[float, float]  # when each beat of the score was first struck


@dataclass(frozen=True)
class _Take:
    score: Score
    path: Path
    alignment: list[Row]

    @property
    def onsets(self) -> _Onsets:
        rows = sorted(self.alignment, key=lambda row: float(row["time"]), reverse=True)
        return {float(row["score_beat"]): float(row["time"]) for row in rows}


def evaluate(data: Path, report: Callable[[str], None]) -> list[Table]:
    takes = list(_takes(data / "audio/piano"))
    if not takes:
        raise InputError(f"{data} has no aligned performances in audio/piano")
    errors: dict[str, list[float]] = defaultdict(list)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for seed, take in enumerate(takes):
        report(f"Following {take.path.parent.name}")
        is_midi, is_tuned = take.path.suffix == ".mid", take.path.parent.name.endswith(_TUNED_ON)
        name = "MIDI, held out" if not is_tuned else "MIDI, tuned on"
        follower = _followed(take.score, attacks_in(take.path))
        errors[name if is_midi else "a pianist, tuned on"] += _errors(follower, take.onsets)
        if is_midi:
            counts[name] += _named(take, np.random.default_rng(seed))
        if is_midi and not is_tuned:
            errors["the left hand's notes, played to the right"] += _accompanied(take)
    for path in sorted(data.glob("audio/solo/*/notes.tsv")):
        score, onsets = _song(read_table(path))
        follower = _followed(score, attacks_in(path.with_name("mix.ogg")))
        errors["a singer, tuned on"] += _errors(follower, onsets)
    answers: dict[str, list[bool]] = defaultdict(list)
    for name, score, attacks, onsets in _pairs(data, takes, report):
        follower = _followed(score, attacks)
        answers[f"{'right' if onsets else 'wrong'}: {name}"].append(_is_accepted(follower))
        if onsets:
            errors[f"{name}, held out"] += _errors(follower, onsets)
    accepted = {name: {"accepted": sum(own), "pairs": len(own)} for name, own in answers.items()}
    places = {
        name: {
            f"within {milliseconds} ms": float(np.mean(np.array(found) <= milliseconds / 1000))
            for milliseconds in (100, 500)
        }
        | {"onsets": len(found)}
        for name, found in errors.items()
    }
    mistakes = {name: _shares(count) for name, count in counts.items()}
    return [
        Table("Place", places),
        Table("Mistakes", mistakes),
        Table("Is it this score?", accepted),
    ]


def _takes(folder: Path) -> Iterator[_Take]:
    for path in sorted(folder.glob("scores/*.musicxml")):
        score = read(path)
        for table in sorted(folder.glob(f"{path.stem}*/alignment.tsv")):
            midi = table.with_name("performance.mid")
            yield _Take(
                score, midi if midi.exists() else midi.with_name("mix.ogg"), read_table(table)
            )


def _followed(score: Score, attacks: Iterable[Attack]) -> Follower:
    follower = Follower(score)
    for attack in attacks:
        follower.hear(attack)
    return follower


def _song(rows: Sequence[Row]) -> tuple[Score, _Onsets]:
    """A singer's notes as a score without barlines, in sixteenths."""
    sung = {
        Fraction(round(float(row["start"]) * _SIXTEENTHS_A_SECOND), 4): row
        for row in rows
        if row["pitch"]
    }
    notes = []
    for onset, end in pairwise([*sung, max(sung) + 1]):
        midi = round(float(sung[onset]["pitch"]))
        pitch = Pitch.spelled(midi, nearest_spelling(midi % 12, 0))
        notes.append(Note(str(onset), onset, end - onset, pitch))
    measure = Measure("m0", "1", notes[-1].end, Metre(4, 4), (0,), tuple(notes))
    onsets = {float(onset): float(row["start"]) for onset, row in sung.items()}
    return Score((Part("Voice", 1),), (measure,)), onsets


def _errors(follower: Follower, onsets: _Onsets) -> list[float]:
    """How far from each played onset its place is first reported."""
    times = np.array([*(position.time for position in follower.positions), np.inf])
    furthest = np.maximum.accumulate([position.beat for position in follower.positions])
    reached = times[np.searchsorted(furthest, np.array(list(onsets)) - 1e-3)]
    return np.abs(reached - list(onsets.values())).tolist()


def _accompanied(take: _Take) -> list[float]:
    """How far each note of the pianist's left hand is from ours, when only the right is heard."""
    follower = Follower(take.score, accompany="left")
    moments = moments_of(only(take.score, hand(take.score, is_right=True).notes))
    right = {(round(m.beat, 2), key) for m in moments for key in m.keys | m.graces}
    left = []
    for row in sorted(take.alignment, key=lambda row: float(row["time"])):
        time, midi = float(row["time"]), int(row["pitch"])
        if (round(float(row["score_beat"]), 2), midi) in right:
            follower.press(midi, time)
        else:
            left.append((time, midi))
    ours = follower.accompaniment()
    return [
        min((abs(note.start - time) for note in ours if note.midi == midi), default=np.inf)
        for time, midi in left
    ]


def _named(take: _Take, random: np.random.Generator) -> Counter[str]:
    """Spoil some notes, and count what the follower says of them and of the others."""
    beat_at = {moment.quarters: round(moment.beat, 2) for moment in moments_of(take.score)}
    rows = defaultdict(list)
    for row in take.alignment:
        rows[int(row["pitch"])].append((float(row["time"]), round(float(row["score_beat"]), 2)))
    struck = {(beat, midi) for midi, own in rows.items() for _, beat in own}
    keys, planted, unaligned = [], set(), set()
    for key in keys_in(take.path):
        beat = next((b for time, b in rows[key.midi] if abs(time - key.time) < _SAME_TIME), None)
        kind = random.choice([*_SPOILED, ""], p=[*_SPOILED.values(), 1 - sum(_SPOILED.values())])
        slip = replace(key, midi=key.midi + int(random.choice(_SLIPS) * random.choice((-1, 1))))
        if beat is None:
            unaligned.add((key.time, key.midi))
        if beat is None or not kind or (beat, slip.midi) in struck:
            keys.append(key)
        elif kind == "missed":
            planted.add(("missed", beat, key.midi))
        else:
            slip = replace(slip, time=key.time + (kind == "extra") * random.uniform(0, 0.1))
            keys += [key, slip] if kind == "extra" else [slip]
            planted.add((str(kind), slip.time, slip.midi))

    def as_planted(mistake: Mistake) -> tuple[str, float, int | None]:
        if mistake.kind == "missed":
            return mistake.kind, beat_at[mistake.quarters], mistake.written
        return mistake.kind, mistake.time, mistake.played

    count = Counter(kind for kind, *_ in planted) + Counter(notes=len(keys))
    for mistake in _followed(take.score, sorted(keys, key=lambda key: key.time)).mistakes():
        kind, when, midi = as_planted(mistake)
        if (kind, when, midi) in planted:
            count[f"{kind} named"] += 1
        elif (when, midi) not in struck if kind == "missed" else (when, midi) in unaligned:
            count["own"] += 1
        else:
            count["false"] += 1
    return count


def _shares(count: Counter[str]) -> dict[str, float]:
    return {
        **{f"{kind} named": count[f"{kind} named"] / count[kind] for kind in _SPOILED},
        "false alarms in 100": 100 * count["false"] / count["notes"],
        "the pianists' own in 100": 100 * count["own"] / count["notes"],
        "notes": count["notes"],
    }


def _is_accepted(follower: Follower) -> bool:
    try:
        follower.check()
    except InputError:
        return False
    return True


def _pairs(
    data: Path, takes: Sequence[_Take], report: Callable[[str], None]
) -> Iterator[tuple[str, Score, Sequence[Attack], _Onsets]]:
    """A score and a sound, with their true onsets if they are the same music."""
    pieces: dict[int, list[_Take]] = defaultdict(list)
    for take in (take for take in takes if take.path.suffix == ".mid"):
        pieces[id(take.score)].append(take)
    scores, random = [own[0].score for own in pieces.values()], np.random.default_rng(0)
    for number, own in enumerate(pieces.values()):
        for index, (instrument, is_noisy) in enumerate(product(_INSTRUMENTS, (False, True))):
            take = own[-1 - index % len(own)]
            report(f"Listening to {take.path.parent.name} on {instrument}")
            samples = _sounded(take.path, _INSTRUMENTS[instrument])
            onsets = list(onsets_in([_in_a_room(samples, random) if is_noisy else samples]))
            true = {beat: time for beat, time in take.onsets.items() if time < _EXCERPT - 1}
            yield "noisy synthesis" if is_noisy else "clean synthesis", take.score, onsets, true
            if others := scores[:number][::-1] + scores[:number:-1]:
                yield "another of the pieces", others[index % len(others)], onsets, {}
    for index, path in enumerate(sorted(data.glob("audio/[bgs][auo]*/*/mix.ogg"))):
        report(f"Listening to {path.parent.name}")
        onsets = list(onsets_in([next(read_blocks(path, _EXCERPT * RATE))]))
        yield "a real recording of other music", scores[index % len(scores)], onsets, {}


def _sounded(path: Path, program: int) -> Array:
    sounds = (s for own in sounds_of(midi_events(path)).values() for s in own if s.start < _EXCERPT)
    return next(read_blocks(play(as_midi({program: sounds})), _EXCERPT * RATE))


def _in_a_room(samples: Array, random: np.random.Generator) -> Array:
    length = round(_REVERBERATION * RATE)
    echoes = random.normal(size=length) * np.geomspace(1, 1e-3, length)
    size = len(samples) + length
    room = np.fft.rfft(echoes / np.linalg.norm(echoes), size)
    wet = samples + np.fft.irfft(np.fft.rfft(samples, size) * room, size)[: len(samples)]
    return wet + random.normal(0, _NOISE * wet.std(), len(wet))
