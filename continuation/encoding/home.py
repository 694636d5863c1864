"""The key that a piece belongs to.

The analysis takes a tune's last note for its final. Music that is to be continued has not ended, so
a mode needs more evidence here.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from xunpu.score import Key, Score, Tone
from xunpu.score.concert import fifths_to_sounding
from xunpu.score.pitch import MODES

_HEARD_SHARE = 0.2  # of the bars, for a key to be the one that a signature stands for
_OPENING_WEIGHT = 3  # more times that the first four bars count
_RARE = 0.015  # of a tune's notes: no more than this may lie outside its mode
_ALTERED = 0.5  # times as often as a signature's own note
_OPENING_NOTES = 4
_RIVAL = 0.6  # of the time on the final: more on a major or minor tonic makes that the key
_TONIC_AND_FIFTH = 0.33  # of a modal tune's time, the least spent on these two


def home_key(
    score: Score, tones: Sequence[Tone], keys: Sequence[Key], at: int = -1, is_tune: bool = False
) -> Key:
    """The key that the signature of measure `at` stands for; failing that, the one last heard.

    `keys` are those that the analysis hears, bar by bar. It knows only major and minor.
    """
    part = max(index for index, own in enumerate(score.parts) if not own.is_drums)
    measure = score.measures[at]
    signature = measure.signatures[part] + fifths_to_sounding(score, part)
    # Many programs write "major" whatever the music is.
    if measure.mode not in ("", "major"):
        return Key.of_signature(signature, measure.mode)
    if modal := _church_mode(tones):
        return modal
    if is_tune:
        return _of_a_tune(tones, signature, keys)
    for tolerance in (0, 1):  # old signatures lack a flat
        heard = [*keys, *_OPENING_WEIGHT * list(keys[:4])]
        fitting = Counter(key for key in heard if abs(key.signature - signature) <= tolerance)
        if fitting and fitting.most_common(1)[0][1] > _HEARD_SHARE * len(keys):
            return fitting.most_common(1)[0][0]
    return keys[-1]


def _of_a_tune(tones: Sequence[Tone], signature: int, keys: Sequence[Key]) -> Key:
    """A tune alone often misleads the analysis, so its signature and its notes count for more."""
    places = Counter(tone.fifths for tone in tones if tone.fifths is not None)
    heard = Counter(keys).most_common(1)[0][0].signature
    # A signature may be missing: the analysis wins if the tune often alters a note its way.
    own, altered = (
        (signature - 1, signature + 6) if heard > signature else (signature + 5, signature - 2)
    )
    if places[altered] > _ALTERED * places[own]:
        signature = heard
    major, minor = (Key.of_signature(signature, mode) for mode in ("major", "minor"))
    is_heard_minor = sum(key == minor for key in keys) > sum(key == major for key in keys)
    has_leading_note = places[minor.tonic + 5] > places[minor.tonic - 2]
    ends_there = tones[-1].fifths == minor.tonic
    return minor if is_heard_minor and (has_leading_note or ends_there) else major


def _church_mode(tones: Sequence[Tone]) -> Key | None:
    """Of music that keeps to seven notes, and opens, dwells and ends on an unusual one of them."""
    pitched = [tone for tone in tones if tone.duration and tone.fifths is not None]
    times: dict[int, float] = defaultdict(float)
    for tone in pitched:
        times[tone.fifths or 0] += float(tone.duration)
    total = sum(times.values())
    places = sorted(place for place, time in times.items() if time > _RARE * total)
    if len(places) != 7 or places[-1] - places[0] != 6:
        return None
    last = min((t for t in pitched[-12:] if t.end == pitched[-1].end), key=lambda t: t.midi)
    final = last.fifths or 0
    mode = next((name for name, place in MODES.items() if places[1] + place == final), "")
    if mode not in ("dorian", "mixolydian", "phrygian", "lydian"):
        return None
    # A phrase that stops on its dominant or its second is not for that in a mode.
    bass = min(pitched[:_OPENING_NOTES], key=lambda tone: tone.midi).fifths
    opens_there = bass == final or (bass == final + 1 and pitched[1].fifths == final)
    # Dorian tunes dwell much on the note below their final.
    rival = 1.0 if mode == "dorian" else _RIVAL
    is_rival = any(
        times[own] > rival * times[final] for own in {places[1], places[4]} - {final + 1}
    )
    dwells_there = times[final] + times[final + 1] > _TONIC_AND_FIFTH * total
    return Key(final, mode) if opens_there and dwells_there and not is_rival else None
