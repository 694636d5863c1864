"""What printed pages are full of and encodings lack: fingerings, words, diagrams and pencil."""

import numpy as np

from graphomr.symbols import FAMILIES, STAFF_SPACE
from graphomr.training.labels import COLUMN, Label, symbol_row
from graphomr.training.synthetic.chance import Random, habit, one_of
from graphomr.training.synthetic.engraver import Engraver
from graphomr.training.synthetic.glyphs import MEANINGS
from graphomr.training.synthetic.lettering import syllable
from graphomr.training.synthetic.plate import CIRCLE
from xunpu.inference import Array

_WORDS = (
    *("Allegro con brio", "cresc.", "dim.", "dolce", "poco rit.", "a tempo", "sempre legato"),
    *("Andante", "(35)", "Trio", "Fine", "D.S. al Coda", "Solo", "pizz.", "espress.", "ten."),
    *("m.s.", "più mosso", "sotto voce", "poco a poco", "marcato", "sub.", "8604", "1.", "2."),
    *("Умеренно", "Не скоро", "zart", "fließend", "très doux", "Swing", "sim.", "a 2", "loco"),
)
_ONLY_IN_PLACE = ("tremolo", "simile", "staccato", "staccatissimo", "tenuto")  # or they are specks
_SIGNS = [
    code
    for code, (family, kind) in MEANINGS.items()
    if family in ("mark", "sign") and kind not in _ONLY_IN_PLACE
]
# Bowings, a harmonic, a stopped note, breaths and a caesura, for which there is no class.
_UNKNOWN_SIGNS = (0xE610, 0xE612, 0xE614, 0xE5E5, 0xE4CE, 0xE4D1, 0xE56F)
_FIRST_FINGER = 0xED11
_BLANK, _STAFF_LINES_ALONE = 0.01, 0.17  # shares of ink
_TRIES = 6  # to find room
_FINGERING_BESIDE, _SPACED_CAPITALS = 0.2, 0.3  # shares of the fingerings, and of the titles


class Clutter:
    def __init__(self, engraver: Engraver, labels: Array, random: Random) -> None:
        self._engraver, self._plate, self._random = engraver, engraver.plate, random
        self._places = labels[:, :2]
        family = labels[:, COLUMN["family"]]
        self._heads = self._places[family == list(FAMILIES).index("head")]
        self._notes = self._places[family <= list(FAMILIES).index("tip")]
        self.labels: list[Label] = []

    def add(self) -> None:
        random = self._random
        shares = {  # of the notes that get one
            self._fingering: habit(random, share_of_pages=0.5, most=0.45),
            self._sign: 0.025,
            self._unknown_sign: habit(random, share_of_pages=0.25, most=0.08),
            self._word: 0.015,
            self._figures: habit(random, share_of_pages=0.06, most=0.15),
            self._chord_symbol: habit(random, share_of_pages=0.12, most=0.08),
            self._chord_diagram: habit(random, share_of_pages=0.06, most=0.03),
            self._rehearsal_mark: 0.002,
            self._metronome_mark: 0.003,
            self._title: 0.003,
            self._pencil: habit(random, share_of_pages=0.15, most=0.02),
        }
        for draw, share in shares.items():
            for _ in range(random.binomial(len(self._notes), share)):
                draw()

    def _room(self, width: float, height: float, furthest: float = 7) -> Array | None:
        """The middle of a blank box over or under some note. Sizes are in staff spaces."""
        random, half = self._random, np.array([width, height]) * STAFF_SPACE / 2
        for _ in range(_TRIES):
            away = one_of([-1, 1], random) * (height / 2 + random.uniform(0.6, furthest))
            middle = random.choice(self._notes) + np.array([0, away * STAFF_SPACE])
            if self._plate.share_inked(middle - half, middle + half) < _BLANK:
                return middle
        return None

    def _fingering(self) -> None:
        """Over or under a note, or beside its head, where it passes for an accidental."""
        random, is_beside = self._random, self._random.random() < _FINGERING_BESIDE
        if is_beside:
            offset = one_of([-1.35, -1.35, 1.4], random), random.uniform(-0.6, 0.6)
        else:
            offset = random.normal(0, 0.2), one_of([-1, 1], random) * random.uniform(1.3, 3)
        note = random.choice(self._heads if is_beside else self._notes)
        place, half = note + np.multiply(offset, STAFF_SPACE), np.array([0.45, 0.6]) * STAFF_SPACE
        is_taken = np.abs(self._places - place).max(1).min() < 1.2 * STAFF_SPACE
        if is_taken or self._plate.share_inked(place - half, place + half) > _STAFF_LINES_ALONE:
            return
        self._places, finger = np.vstack([self._places, place]), int(random.integers(5))
        if self._engraver.lettering.style("fingering")[1] > 1.05:  # which pages use the music font
            place = self._engraver.stamp(_FIRST_FINGER + finger, place + half * (-1, 0.9))
        else:
            size = 1.7 * STAFF_SPACE
            self._engraver.lettering.write("fingering", str(finger + 1), place, size, "mm")
        self.labels.append(symbol_row(place[0], place[1], "numeral", "fingering"))

    def _sign(self) -> None:
        if (place := self._room(width=2, height=2, furthest=3)) is not None:
            code = one_of(_SIGNS, self._random)
            x, y = self._engraver.stamp(code, place + (-5, 4))
            self.labels.append(symbol_row(x, y, *MEANINGS[code]))

    def _unknown_sign(self) -> None:
        if (place := self._room(width=1.4, height=1.6, furthest=3)) is not None:
            self._engraver.stamp(one_of(_UNKNOWN_SIGNS, self._random), place + (-6, 7))

    def _word(self) -> None:
        word = one_of(_WORDS, self._random)
        role, size = one_of([("dir", 2.0), ("dir", 2.0), ("tempo", 2.5)], self._random)
        # Words often cross a barline, a stem or a slur, so only their start needs room.
        if (place := self._room(min(len(word), 4), 1.5)) is not None:
            self._engraver.lettering.write(role, word, place + (-20, 0), size * STAFF_SPACE, "lm")

    def _figures(self) -> None:
        """Of a figured bass."""
        if (place := self._room(width=1.4, height=3.2, furthest=4)) is not None:
            for row, figure in enumerate(one_of(("6", "7", "64", "53", "42", "65"), self._random)):
                at = place + (0, (1.5 * row - 0.75) * STAFF_SPACE)
                self._engraver.lettering.write("figures", figure, at, 1.8 * STAFF_SPACE, "mm")

    def _chord_symbol(self) -> None:
        if (place := self._room(width=4.5, height=2.2)) is not None:
            self._engraver.lettering.chord_symbol(place + (-26, 10))

    def _metronome_mark(self) -> None:
        if (place := self._room(width=7, height=3)) is not None:
            self._engraver.lettering.metronome_mark(place + (-40, 12))

    def _rehearsal_mark(self) -> None:
        if (place := self._room(width=3.2, height=3.2)) is not None:
            mark = one_of((*"ABCDEFGH", "3", "12", "47"), self._random)
            self._engraver.lettering.write("reh", mark, place, 2.6 * STAFF_SPACE, "mm")
            corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
            self._plate.stroke(place + 1.5 * STAFF_SPACE * corners, 1.4)

    def _title(self) -> None:
        random = self._random
        title, size = "".join(syllable(random) for _ in range(3)), random.uniform(3, 7)
        title = " ".join(title.upper()) if random.random() < _SPACED_CAPITALS else title.title()
        if (place := self._room(0.6 * size * len(title), size, 25)) is not None:
            self._engraver.lettering.write(title, title, place, size * STAFF_SPACE, "mm")

    def _chord_diagram(self) -> None:
        """A guitar's: six strings, five frets and some fingers."""
        if (middle := self._room(width=5, height=5.5)) is None:
            return
        random, step = self._random, self._random.uniform(0.6, 0.9) * STAFF_SPACE
        xs, ys = middle[0] + step * (np.arange(6) - 2.5), middle[1] + step * (np.arange(5) - 2)
        for x in xs:
            self._plate.stroke(np.array([(x, ys[0]), (x, ys[-1])]), 1)
        for y in ys:
            self._plate.stroke(np.array([(xs[0], y), (xs[-1], y)]), 2.5 if y == ys[0] else 1)
        for x in random.choice(xs, 3):
            finger = np.array([x, random.choice(ys[:-1]) + step / 2])
            self._plate.fill([finger + 0.4 * step * CIRCLE])

    def _pencil(self) -> None:
        """A ring around a note, or a scribble."""
        random, turn = self._random, np.linspace(0, self._random.uniform(4, 12), 40)[:, None]
        phases, sizes = random.uniform(0, 7, (2, 2)), random.uniform(3, 22, (2, 2))
        path = sizes[0] * np.sin(turn + phases[0]) + sizes[1] / 3 * np.sin(2.7 * turn + phases[1])
        start = random.choice(self._notes) + random.normal(0, 2 * STAFF_SPACE, 2)
        self._plate.stroke(start + path + turn * random.normal(0, 1.5, 2), random.uniform(0.5, 1.3))
