"""A piece of the training corpus as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from continuation.encoding.ensemble import Ensemble, ensemble_of, sonorities_of
from continuation.encoding.events import (
    BASS,
    SOLO,
    SOPRANO,
    TENOR,
    BarSpan,
    Sonority,
    events_of,
    in_ticks,
    spans_of,
)
from continuation.encoding.home import home_key
from continuation.encoding.labels import Labels, chord_named, labels_of
from continuation.encoding.passage import (
    keys_of,
    marked_aims,
    phrase_ends,
    plans_of,
    played_last,
)
from continuation.encoding.plan import encode, key_code
from continuation.encoding.style import ERAS, MOODS, TEXTURES, PhraseEnd, Style, aimed, genre_of
from xunpu.errors import InputError, XunpuError
from xunpu.files import Row, read_table
from xunpu.formats.midi.events import read_events
from xunpu.formats.midi.reader import sketch_of
from xunpu.reading import read
from xunpu.score import Key, Score, Tone, tones_of
from xunpu.score.pitch import MODES, fifths_of
from xunpu.training.corpus import Arrays

_FEWEST_EVENTS = 32
# A further version of a piece counts for this share of it.
_TUNE_WEIGHT, _DERIVED_WEIGHT = 0.8, 0.5
_DERIVED_EVERY = 6  # one piano piece in so many also gives a tune, and one a tune over a left hand


def prepare_pieces(rows: list[Row]) -> Arrays:
    """Many pieces in one set of arrays, each under its own prefix, less the unreadable ones."""
    arrays: Arrays = {}
    for index, row in enumerate(rows):
        try:
            versions = list(_versions(row, index))
        except XunpuError:
            continue
        for version, piece in enumerate(versions):
            if piece["counts"].sum() >= _FEWEST_EVENTS:
                arrays |= {f"{index}.{version}/{name}": values for name, values in piece.items()}
    return arrays


def _versions(row: Row, index: int) -> Iterator[Arrays]:
    score, tones = _read(Path(row["file"]))
    labels = _theorists_labels(Path(row["labels"]), score) if row.get("labels") else None
    labels = labels or labels_of(score, tones)
    ensemble, spans = ensemble_of(score, tones), played_last(score, spans_of(score))
    opening = keys_of(spans, labels, labels.keys[0][1])
    home = home_key(score, tones, opening, at=0)
    lines = sonorities_of(ensemble, tones, spans)
    style = Style(
        era=ERAS.index(row["era"]),
        genre=genre_of(f"{score.title} {Path(row['file']).stem} {row['work']}"),
        mood=MOODS.index(row["mood"]),
    )
    for texture, played, share in _textures(ensemble, lines, row, index):
        piece = _arrays(score, spans, played, labels, home, is_whole=not row["mood"])
        yield piece | {
            "style": np.array(style._replace(texture=TEXTURES.index(texture))),
            "weight": np.array(float(row["weight"]) * share),
            "name": np.array(f"{row['split']} {row['source']} {Path(row['file']).stem}"),
        }


def _textures(
    ensemble: Ensemble, lines: dict[int, list[Sonority]], row: Row, index: int
) -> Iterator[tuple[str, dict[int, list[Sonority]], float]]:
    """The piece as it is, and perhaps its tune alone, or as a soloist's over the left hand."""
    yield ensemble.texture, lines, 1.0
    top = [s._replace(pitches=(max(s.pitches),)) for s in lines.get(SOLO, lines.get(SOPRANO, []))]
    is_piano = ensemble.texture == "piano" and row["era"] != "popular" and BASS in lines
    if ensemble.texture in ("song", "choir") or (row["era"] == "folk" and is_piano):
        yield "melody", {SOLO: top}, _TUNE_WEIGHT
    elif is_piano and index % _DERIVED_EVERY == 0:
        yield "melody", {SOLO: top}, _DERIVED_WEIGHT
    elif is_piano and index % _DERIVED_EVERY == 1:
        yield "song", {SOLO: top, BASS: lines[BASS], TENOR: lines[TENOR]}, _DERIVED_WEIGHT


def _arrays(
    score: Score,
    spans: Sequence[BarSpan],
    lines: dict[int, list[Sonority]],
    labels: Labels,
    home: Key,
    is_whole: bool,
) -> Arrays:
    events = events_of(lines, spans)
    # A tune on its own has no preludes and interludes.
    kept = [index for index, bar in enumerate(events) if bar]
    spans, events = [spans[index] for index in kept], [events[index] for index in kept]
    if not kept:
        return {"counts": np.zeros(0)}
    plans = plans_of(spans, events, labels, home)
    ends = phrase_ends(score, spans, labels, [plan.key for plan in plans], home)
    if is_whole:
        last = len(spans) - 1
        cadence = ends.pop().cadence if ends and ends[-1].bar == last else "none"
        ends.append(PhraseEnd(last, cadence, key_code(plans[-1].key, home), "the end"))
    return {
        # Column by column, events pack to a fraction of their size.
        "events": np.array([event for bar in events for event in bar], np.int16).T.copy(),
        "counts": np.array([len(bar) for bar in events], np.int16),
        "spans": np.array(
            [(s.first, s.last, s.metre.count, s.metre.unit) for s in spans], np.int16
        ),
        "codes": np.array([encode(plan, home) for plan in plans], np.uint8),
        "aims": np.array(aimed(marked_aims(score, spans), ends), np.uint8),
        "home": np.array([home.tonic, list(MODES).index(home.mode)]),
    }


def _read(path: Path) -> tuple[Score, list[Tone]]:
    if path.suffix != ".mid":
        score = read(path)
        return score, tones_of(score.measures)
    events = read_events(path.read_bytes())
    # Some sources keep their chord labels in a track, which POP909 leaves with its default name.
    labelling = ("chord", "chords", "midi 01")
    tracks = [replace(t, program=0) for t in events.tracks if t.name.lower() not in labelling]
    sketch = sketch_of(replace(events, tracks=tracks))
    if sketch.notices:
        raise InputError("its bars are a guess")
    return Score(sketch.parts, tuple(sketch.measures)), sketch.tones


def _theorists_labels(path: Path, score: Score) -> Labels | None:
    """None for a piece whose cadences were not marked."""
    starts, rows, labels = score.starts(), read_table(path), Labels([], [], {})
    cadences = {row["measure"]: row["cadence"].split(".")[0] for row in rows if row["cadence"]}
    for row in rows:
        index = int(row["measure"]) - 1
        if row["phraseend"].strip("{"):
            labels.ends[index] = cadences.get(row["measure"], "")
        if row["root"] and row["bass"]:
            time, name = in_ticks(starts[index] + Fraction(row["onset"])), row["local_key"]
            key = Key(fifths_of(name), "minor" if name[0].islower() else "major")
            chord = chord_named(row["root"], row["chord_type"], row["bass"], row["changes"], key)
            labels.keys.append((time, key))
            labels.chords.append((time, chord))
    return labels if cadences and labels.keys else None
