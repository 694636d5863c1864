"""A listener with the score open: where the player is, what went wrong, and what to play along."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import fmean

from continuation.live.following.attacks import Attack, KeyPress
from continuation.live.following.beam import Beam, Guess, path_to
from continuation.live.following.identity import is_of_score
from continuation.live.following.mistakes import Mistake, judge
from continuation.live.following.moments import moments_of
from continuation.live.following.partner import Partner, PlannedNote
from xunpu import InputError, OptionError, Score
from xunpu.practice.copies import only
from xunpu.practice.lines import line_named
from xunpu.score.marks import closing_tempo

_SETTLING = 1.0  # seconds after which what follows seldom changes how a key is read
_REVIEWED = 80  # keys that are looked over for new mistakes
_LOUDNESS_KEYS = 8  # the latest, whose velocity the accompaniment follows


@dataclass(frozen=True)
class Position:
    time: float
    beat: float  # in units of the metre's denominator, from the first full bar
    measure: int  # from 1
    quarters: float  # from the start, as written
    tempo: float  # quarters a minute


@dataclass(frozen=True)
class Answer:
    position: Position | None  # None until a note of the score has been heard
    notes: tuple[str, ...] = ()  # the ids of the player's notes at that place
    mistakes: tuple[Mistake, ...] = ()  # each is told once, when it is about a second old
    # In place of all that earlier answers planned and that has not yet begun. None changes nothing.
    accompaniment: tuple[PlannedNote, ...] | None = None


class Follower:
    """Give it each key as it goes down, or each attack in a sound, in order of time.

    `part` names what the player plays and `accompany` what is played for them, each by a part's
    name or number, "left" or "right", or a voice of a two-staff hymn. Without `part` the player has
    all that is not accompanied. They are awaited in measure `start`, but may begin in any.
    """

    def __init__(
        self,
        score: Score,
        *,
        part: str | Sequence[str] = (),
        accompany: str | Sequence[str] = (),
        start: int = 1,
    ) -> None:
        if not 1 <= start <= len(score.measures):
            raise OptionError(f"there is no measure {start} to start from")
        own, accompanied = _shared_out(score, part, accompany)
        self._moments = moments_of(only(score, own))
        if accompany and not self._moments:
            raise OptionError("no pitched note of the score is left for the player")
        if not self._moments:
            raise InputError("no pitched note of the score can be followed")
        self._first = next((i for i, m in enumerate(self._moments) if m.measure >= start), 0)
        self._start = float(score.starts()[start - 1])
        self._pace = 60 / closing_tempo(score.measures[:start])
        self._beam = Beam(self._moments, self._pace, self._first)
        self._partner = Partner(only(score, accompanied), self._moments) if accompany else None
        self._heard: list[Attack] = []
        self._keys: list[KeyPress] = []
        self._told_until = -float("inf")
        self.positions: list[Position] = []

    @property
    def can_judge(self) -> bool:
        """Whether it has heard keys alone. Sound tells too little of a note to name mistakes."""
        return 0 < len(self._keys) == len(self._heard)

    def longest_notes(self) -> dict[tuple[int, int], float]:
        """The accompaniment's programs and keys, with their most seconds at the score's tempo."""
        return self._partner.longest_notes(self._pace) if self._partner else {}

    def introduce(self, time: float) -> tuple[PlannedNote, ...]:
        """The accompaniment's notes before the player's first, at the score's tempo from `time`."""
        if not self._partner:
            return ()
        first = self._moments[self._first]
        return tuple(self._partner.introduce(self._start, first, time, self._pace))

    def press(self, midi: int, time: float, velocity: int = 64) -> Answer:
        """`time` is in seconds, on any clock."""
        return self.hear(KeyPress(time, midi, velocity))

    def hear(self, attack: Attack) -> Answer:
        if self._heard and attack.time < self._heard[-1].time:  # as two devices' keys may be
            attack = replace(attack, time=self._heard[-1].time)
        self._heard.append(attack)
        if isinstance(attack, KeyPress):
            self._keys.append(attack)
        before, best = self._beam.best, self._beam.hear(attack)
        if best.moment < 0:
            return Answer(None)
        here, plan = self._moments[best.moment], None
        position = Position(attack.time, here.beat, here.measure, here.quarters, 60 / best.pace)
        self.positions.append(position)
        if self._partner and best.moment != before.moment:
            recent = [key.velocity for key in self._keys[-_LOUDNESS_KEYS:]]
            velocity = fmean(recent) if recent else None
            plan = tuple(self._partner.answer(here, attack.time, best.pace, velocity))
        return Answer(position, tuple(here.notes.values()), self._new_mistakes(), plan)

    def mistakes(self) -> list[Mistake]:
        """All so far, judged with hindsight."""
        return self._judged(len(self._keys))

    def measures(self) -> list[int]:
        """Those that were played, in that order and with hindsight; each counts from 1."""
        reached = (self._moments[guess.moment].measure for guess in self._openings())
        return [measure for measure, _ in groupby(reached)]

    def tempos(self) -> dict[int, float]:
        """Quarters a minute in each measure that was played, over all the times through it."""
        quarters: dict[int, float] = defaultdict(float)
        seconds: dict[int, float] = defaultdict(float)
        for guess, after in pairwise(self._openings()):
            if after.moment == guess.moment + 1 + len(after.skipped or ()):
                here, there = self._moments[guess.moment], self._moments[after.moment]
                quarters[here.measure] += there.quarters - here.quarters
                seconds[here.measure] += after.since - guess.since
        return {bar: 60 * quarters[bar] / seconds[bar] for bar in sorted(seconds) if seconds[bar]}

    def accompaniment(self) -> list[PlannedNote]:
        """All that has been played for the player, up to the note at which it waits."""
        return self._partner.played if self._partner else []

    def check(self) -> None:
        """Raise `InputError` unless what has been heard is this score."""
        best = self._beam.best
        if best.moment < 0:
            raise InputError("no notes of the score were heard in the performance")
        if not is_of_score(self._heard, best.cost, self._moments, self._pace):
            raise InputError("the performance does not seem to be of this score")

    def _openings(self) -> list[Guess]:
        """The likeliest way so far, as the guesses that opened a moment."""
        path = path_to(self._beam.best, len(self._heard))
        return [guess for guess in path if guess.skipped is not None]

    def _judged(self, count: int) -> list[Mistake]:
        if not self.can_judge:
            return []
        return judge(self._keys[-count:], path_to(self._beam.best, count), self._moments)

    def _new_mistakes(self) -> tuple[Mistake, ...]:
        since, until = self._told_until, self._heard[-1].time - _SETTLING
        if until < since + _SETTLING / 4:
            return ()
        self._told_until = until
        return tuple(m for m in self._judged(_REVIEWED) if since < m.time <= until)


def follow(score: Score, attacks: Iterable[Attack]) -> Iterator[Position]:
    """One position for each attack. Raises `InputError` at the end if they are other music."""
    follower = Follower(score)
    for attack in attacks:
        if position := follower.hear(attack).position:
            yield position
    follower.check()


def _shared_out(
    score: Score, part: str | Sequence[str], accompany: str | Sequence[str]
) -> tuple[set[str], set[str]]:
    """The ids of the player's notes, and of the accompaniment's."""
    own, others = (
        [line_named(score, name) for name in ([names] if isinstance(names, str) else names)]
        for names in (part, accompany)
    )
    accompanied = {name for line in others for name in line.notes}
    if own:
        return {name for line in own for name in line.notes}, accompanied
    # A unison is the player's too, unless both of its voices are accompanied.
    unisons = [name for line in others for name in line.shared]
    taken = accompanied - {name for name, count in Counter(unisons).items() if count == 1}
    return {note.id for m in score.measures for note in m.notes} - taken, accompanied
