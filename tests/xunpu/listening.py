"""A score as it is played, in words that are short enough to assert."""

from xunpu.score import Pitch, tones_of
from xunpu.score.repeats import playing_order


def _tones(score):
    measures = [score.measures[index] for index in playing_order(score.measures)]
    tones = [tone for tone in tones_of(measures) if tone.duration]
    return sorted(tones, key=lambda tone: (tone.onset, tone.midi))


def _name(tone):
    return str(tone.midi) if tone.is_drum else str(Pitch.spelled(tone.midi, tone.fifths))


def pitches(score):
    """Such as "C4 F#4", with repeats taken."""
    return " ".join(map(_name, _tones(score)))


def timed(score):
    """Such as "C4@0+2 F#4@2+1/2": each tone's onset and length, in quarters."""
    return " ".join(f"{_name(tone)}@{tone.onset}+{tone.duration}" for tone in _tones(score))


def said(score, kind):
    return [d.text for measure in score.measures for d in measure.directions if d.kind == kind]


def notes(score):
    return [note for measure in score.measures for note in measure.notes]


def players(score):
    return [(part.program, part.staves) for part in score.parts]
