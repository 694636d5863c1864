"""What a teacher would pencil into the score after a performance, and say about it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from continuation.live.following.mistakes import Mistake
from xunpu.formats.musicxml import write_musicxml
from xunpu.formats.musicxml.colouring import coloured
from xunpu.practice.copies import from_document
from xunpu.score import Direction, Measure, Note, Pitch, Score
from xunpu.score.pitch import nearest_spelling

_RED, _BLUE, _GREY = "#D02010", "#1070E0", "#707070"
_COLOURS = {"wrong": _RED, "missed": _BLUE}
_TEMPO = "tempo "
_MOST_NAMED = 3  # keys at one place, or bars in a summary


def marked(score: Score, mistakes: Sequence[Mistake], tempos: Mapping[int, float]) -> Score:
    """Wrong notes are red, under the name of the key that was played, and missed notes are blue.

    An extra key is named after a plus. Under each bar is its tempo, from `tempos` by measure.
    """
    notes = {note.id: note for measure in score.measures for note in measure.notes}
    starts = score.starts()
    colours = {}
    names: dict[int, dict[tuple[Fraction, int, int], list[str]]] = defaultdict(dict)
    for mistake in sorted(mistakes, key=lambda mistake: mistake.kind):
        index, note = mistake.measure - 1, notes.get(mistake.note or "")
        if note:
            colours[_place(index, note)] = _COLOURS[mistake.kind]
        if mistake.played is not None:
            measure, played = score.measures[index], mistake.played
            note = note or _nearest(measure, mistake.quarters - float(starts[index]), played)
            name = "+" * (mistake.kind == "extra") + key_name(played, measure.signatures[note.part])
            names[index].setdefault((note.onset, note.part, note.staff), []).append(name)

    first = min((bar for bar in tempos if not score.lead_in(bar - 1)), default=0)

    def labelled(index: int, measure: Measure) -> Measure:
        labels = [
            Direction(onset, "label", " ".join(list(dict.fromkeys(own))[:_MOST_NAMED]), part, staff)
            for (onset, part, staff), own in names[index].items()
        ]
        if index + 1 in tempos and not score.lead_in(index):
            text = _TEMPO * (index + 1 == first) + f"{tempos[index + 1]:.0f}"
            lowest = len(score.parts) - 1, score.parts[-1].staves
            labels.append(Direction(Fraction(0), "label", text, *lowest, is_below=True))
        kept = (direction for direction in measure.directions if direction.kind != "label")
        return replace(measure, directions=(*kept, *labels))

    measures = tuple(labelled(index, measure) for index, measure in enumerate(score.measures))
    document = coloured(
        write_musicxml(replace(score, measures=measures)),
        lambda index, note: colours.get(_place(index, note)),
        lambda text: _GREY if text.removeprefix(_TEMPO).isdecimal() else _RED,
    )
    return from_document(score, document)


def key_name(midi: int, signature: int) -> str:
    """Such as "F#4", spelled near this key signature."""
    return str(Pitch.spelled(midi, nearest_spelling(midi % 12, min(max(signature + 2, -1), 5))))


def described(score: Score, mistake: Mistake) -> str:
    """Such as "bar 3: F4 for F#4"."""
    measure = score.measures[mistake.measure - 1]
    played, written = (
        key_name(midi or 0, measure.signatures[-1]) for midi in (mistake.played, mistake.written)
    )
    said = {
        "wrong": f"{played} for {written}",
        "missed": f"no {written}",
        "extra": f"extra {played}",
    }
    return f"bar {measure.number}: {said[mistake.kind]}"


def in_words(score: Score, mistakes: Sequence[Mistake]) -> str:
    if not mistakes:
        return "No wrong, missed or extra notes."
    kinds = Counter(mistake.kind for mistake in mistakes)
    worst = sorted(dict(Counter(m.measure for m in mistakes).most_common(_MOST_NAMED)))
    bars = ", ".join(score.measures[measure - 1].number for measure in worst)
    return (
        f"Notes: {kinds['wrong']} wrong, {kinds['missed']} missed, {kinds['extra']} extra. "
        f"Look first at bar{'s' * (len(worst) > 1)} {bars}."
    )


def _place(index: int, note: Note) -> object:
    """What tells a note from others once the score has been written, which changes its id."""
    return index, note.part, note.staff, note.onset, note.grace, note.pitch


def _nearest(measure: Measure, onset: float, midi: int) -> Note:
    """The note that an extra key was struck beside."""
    return min(
        (note for note in measure.notes if note.sounding),
        key=lambda n: (
            round(abs(n.onset - onset), 3),
            abs(n.sounding.midi - midi) if n.sounding else 0,
        ),
    )
