"""From the models' bars to the user's notation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from continuation.encoding.ensemble import Ensemble
from continuation.encoding.events import TOUCHES, Event, in_order, in_ticks
from continuation.encoding.passage import EncodedBar
from continuation.task import NewBar
from continuation.writing.joining import Gap
from xunpu.notation import notate
from xunpu.notation.house_style import HouseStyle, house_style_of
from xunpu.notation.rhythm import GRID
from xunpu.notation.spelling import spell
from xunpu.score import Key, Measure, Score, StaffId, Tone
from xunpu.score.concert import fifths_in

_LONGEST_SLUR = 8  # quarters
_BARS_OF_STYLE = 32


def notated(
    gap: Gap,
    ensemble: Ensemble,
    staves: Sequence[StaffId],
    asked: Sequence[NewBar],
    bars: Sequence[EncodedBar],
    keeps_clefs: bool = False,
) -> Score:
    """The score with these staves of its gap written; a staff that plays no line rests."""
    score, first = gap.score, gap.measures.start
    around = score.measures[max(first - _BARS_OF_STYLE, 0) : gap.measures.stop + _BARS_OF_STYLE]
    style = house_style_of(around, is_choral=ensemble.texture == "choir")
    tones = _tones(ensemble, asked, bars, style)
    # The score's own time was rounded to ticks, so count from where the new music starts.
    origin = Fraction(bars[0].span.start, GRID) - gap.filled
    shifts = {part: gap.transposition(part) for part, _ in staves}
    for tone in tones:
        tone.onset -= origin
        tone.midi -= shifts[tone.part][1]
        tone.fifths = (tone.fifths or 0) - fifths_in(*shifts[tone.part])
    opening = [c for c in score.measures[first].clefs if c.onset <= gap.filled]
    clefs = score.until(first).closing_clefs() | {(c.part, c.staff): c for c in opening}
    new = notate(
        tones,
        score.measures[first : gap.measures.stop],
        staves,
        lead_in=score.lead_in(first),
        filled=gap.filled,
        clefs_before=clefs,
        style=replace(style, keeps_clefs=keeps_clefs),
    )
    new = [_transposing(measure, shifts) for measure in new]
    return replace(
        score, measures=(*score.measures[:first], *new, *score.measures[gap.measures.stop :])
    )


def _transposing(measure: Measure, shifts: dict[int, tuple[int, int]]) -> Measure:
    if all(shift == (0, 0) for shift in shifts.values()):
        return measure
    notes = (replace(n, transposition=shifts.get(n.part, n.transposition)) for n in measure.notes)
    return replace(measure, notes=tuple(notes))


def _tones(
    ensemble: Ensemble, asked: Sequence[NewBar], bars: Sequence[EncodedBar], style: HouseStyle
) -> list[Tone]:
    """Spelled, at sounding pitch, and in the score's time."""
    tones: list[Tone] = []
    keys: list[Key] = []
    latest: dict[tuple[StaffId, int], list[Tone]] = defaultdict(list)  # by pitch
    for new, bar in zip(asked, bars, strict=True):
        events = in_order(e for e in bar.events if e.pitch and not bar.given >> e.line & 1)
        for event in events:
            staff = ensemble.staves[event.line]
            voice = 1 + ensemble.lines_on(staff).index(event.line)
            onset, length = (
                Fraction(bar.span.downbeat + event.position, GRID),
                Fraction(event.ticks, GRID),
            )
            ended = [tone for tone in latest[staff, event.pitch][-2:] if tone.end == onset]
            if event.is_tied and ended:
                min(ended, key=lambda tone: tone.voice != voice).duration += length
                continue
            tone = Tone(onset, length, event.pitch, *staff, voice, _spelling(new, bar, event))
            tone.marks = (TOUCHES[event.touch],) if event.touch else ()
            tone.tied_from_before = event.is_tied and in_ticks(onset) == bars[0].span.start
            latest[staff, event.pitch].append(tone)
            tones.append(tone)
            keys.append(new.key or bar.plan.key)
    if tones:
        spell(tones, keys)
    if style.shares_stems:
        _share_stems(tones)
    _pair_slurs(tones)
    return tones


def _spelling(new: NewBar, bar: EncodedBar, event: Event) -> int | None:
    """As its chord has it, if the user named the chord or it leads to another key."""
    chords = new.harmony(bar.plan)
    chord = next((chord for start, chord in reversed(chords) if start <= event.position), None)
    places = () if not chord else (*chord.tones, chord.lowest) if new.symbols else chord.tones[:3]
    shift = new.key.tonic - bar.plan.key.tonic if new.key and not new.symbols else 0
    return next((place + shift for place in places if 7 * place % 12 == event.pitch % 12), None)


def _share_stems(tones: Sequence[Tone]) -> None:
    """A second voice joins the first wherever they start and end together."""
    outer = {(t.part, t.staff, t.onset, t.duration) for t in tones if t.voice == 1}
    for tone in tones:
        if (tone.part, tone.staff, tone.onset, tone.duration) in outer:
            tone.voice = 1


def _pair_slurs(tones: Sequence[Tone]) -> None:
    """The model starts and stops slurs note by note; only those with both ends are kept."""
    opened: dict[tuple[int, int, int], Tone] = {}
    for tone in tones:
        marks, line = tone.marks, (tone.part, tone.staff, tone.voice)
        tone.marks = tuple(mark for mark in marks if not mark.startswith("slur"))
        if (
            "slur-stop" in marks
            and line in opened
            and 0 < tone.onset - opened[line].onset <= _LONGEST_SLUR
        ):
            opened.pop(line).marks += ("slur-start",)
            tone.marks += ("slur-stop",)
        elif "slur-start" in marks:
            opened[line] = tone
