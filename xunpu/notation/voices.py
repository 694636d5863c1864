"""Hands and voices for plain tones."""

from collections.abc import Sequence
from itertools import groupby

from xunpu.score import Tone

StruckChord = list[Tone]

HAND_SPAN = 14  # semitones: a ninth
_PLANS_KEPT = 6
# Dealing notes to the hands. Places are MIDI pitches.
_LEFT_HOME = 52
_RIGHT_HOME = 70
_CROWDED_WITHIN = 7
_RETURNING = 0.03  # the share of its way home that an idle hand goes
_HOMESICKNESS = 0.35  # against 1 for a semitone of travel
_OVERSTRETCH, _FIFTH_FINGER = 4, 6
_STAYING, _MOVING = 0.55, 0.45  # shares of the hand's new place


def assign_hands(tones: Sequence[Tone]) -> None:
    """Set `staff` so that each hand keeps within its span and moves little. Tones are in order."""
    chords = [sorted(c, key=lambda t: t.midi) for _, c in groupby(tones, lambda t: t.onset)]
    # A plan is its cost, where the two hands are, and the splits so far as a linked list.
    plans: list[tuple[float, float, float, object]] = [
        (0.0, _LEFT_HOME - 2.0, float(_RIGHT_HOME), None)
    ]
    for chord in chords:
        pitches, extended = [tone.midi for tone in chord], []
        for cost, left, right, history in plans:
            for split in range(len(pitches) + 1):
                low_cost, low = _hand_cost(pitches[:split], left, home=_LEFT_HOME)
                high_cost, high = _hand_cost(pitches[split:], right, home=_RIGHT_HOME)
                crowding = max(0.0, _CROWDED_WITHIN - (high - low))
                extended.append(
                    (cost + low_cost + high_cost + crowding, low, high, (split, history))
                )
        plans = [*sorted(extended, key=lambda plan: plan[0])[:_PLANS_KEPT]]
    link = plans[0][3]
    for chord in reversed(chords):
        assert isinstance(link, tuple)
        split, link = link
        for index, tone in enumerate(chord):
            tone.staff = 2 if index < split else 1


def _hand_cost(pitches: list[int], place: float, home: int) -> tuple[float, float]:
    """The effort of playing these pitches from `place`, and where the hand is afterwards."""
    if not pitches:
        return 0.0, place + _RETURNING * (home - place)
    travel = sum(abs(pitch - place) + _HOMESICKNESS * abs(pitch - home) for pitch in pitches) / 4
    stretch = _OVERSTRETCH * max(0, pitches[-1] - pitches[0] - HAND_SPAN) + _FIFTH_FINGER * max(
        0, len(pitches) - 4
    )
    return travel + stretch, _STAYING * place + _MOVING * sum(pitches) / len(pitches)


def separate_voices(tones: Sequence[Tone]) -> list[list[StruckChord]]:
    """One staff's tones as two voices, the second often empty, in neither of which chords overlap.

    A tone's own `voice` (1 or 2) is kept where it is free. Where a third voice would be needed,
    a tone is shortened, or joins a chord: no attack is ever lost.
    """
    voices: list[list[StruckChord]] = [[], []]
    for onset, struck in groupby(tones, lambda tone: tone.onset):
        chords: dict[object, StruckChord] = {}
        for tone in sorted(struck, key=lambda tone: -tone.midi):
            chords.setdefault((tone.voice, tone.duration), []).append(tone)
        for chord in chords.values():
            head = chord[0]
            free = [i for i, voice in enumerate(voices) if not voice or voice[-1][0].end <= onset]
            if free:
                voices[head.voice - 1 if head.voice - 1 in free else free[0]].append(chord)
                continue
            voice = min(voices, key=lambda voice: abs(voice[-1][0].midi - head.midi))
            if voice[-1][0].onset == onset:
                for tone in chord:
                    tone.duration = voice[-1][0].duration
                voice[-1] += [t for t in chord if all(t.midi != old.midi for old in voice[-1])]
            else:
                for tone in voice[-1]:
                    tone.duration = onset - tone.onset
                voice.append(chord)
    return voices
