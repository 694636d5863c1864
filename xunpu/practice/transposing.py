"""A score in another key, or written out for another instrument."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from xunpu.editing.transposition import transposed
from xunpu.errors import OptionError
from xunpu.formats.instruments import program_named
from xunpu.formats.musicxml import write_musicxml
from xunpu.formats.musicxml.transposing import with_chords_transposed, with_transposition
from xunpu.notation.spelling import estimate_key
from xunpu.practice.copies import from_document, renamed
from xunpu.practice.instruments import Instrument, instrument_named
from xunpu.score import Key, Measure, Note, Score, tones_of
from xunpu.score.concert import concert_key, fifths_in
from xunpu.score.pitch import MODES, nearest_spelling

_FURTHEST = 24  # semitones
_MOST_SIGNS = 7  # in a key signature
_MOST_READABLE = 6  # where either spelling may be chosen
_STRAYS = 0.02  # the share of notes beyond an instrument's compass that is no reason to move it

_Move = Callable[[int, int], tuple[int, int]]  # a part's and a measure's index -> semitones, fifths


def transpose(score: Score, semitones: int) -> Score:
    """Into the spelling of the new key that has the fewest sharps or flats."""
    if abs(semitones) > _FURTHEST:
        raise OptionError(f"transpose by at most {_FURTHEST} semitones")
    signatures = zip(score.measures[0].signatures, score.parts, strict=True)
    old = fmean([signature for signature, part in signatures if not part.is_drums] or [0])
    fifths = nearest_spelling(semitones % 12, -old) if semitones % 12 else 0
    return _moved(score, lambda *_: (semitones, fifths))


def to_key(score: Score, key: Key | str, *, old: Key | None = None) -> Score:
    """To sound on this tonic, by the shorter way, in its own mode: "D" makes A minor D minor.

    `old` is the key that the score is in, if its signature and its last chord would mislead.
    """
    wanted, old = Key.parse(key) if isinstance(key, str) else key, old or _key_of(score)
    if wanted.mode not in ("major", old.mode):
        raise OptionError(
            f"the score is in {old.in_words}, and transposing keeps its mode; "
            "if it is in another key, give that with --key"
        )
    new = Key(wanted.tonic, old.mode)
    if abs(new.signature) > _MOST_SIGNS:
        new = Key.of_signature(nearest_spelling(7 * new.signature % 12, 0), old.mode)
    semitones = (new.pitch_class - old.pitch_class + 6) % 12 - 6
    moved = _moved(score, lambda *_: (semitones, new.tonic - old.tonic))
    if new == old:
        return moved.noting(f"It is in {new.in_words} already.")
    if not semitones:
        return moved.noting(f"Respelled from {old.in_words} to {new.in_words}.")
    way = "up" if semitones > 0 else "down"
    far = "1 semitone" if abs(semitones) == 1 else f"{abs(semitones)} semitones"
    return moved.noting(f"Transposed from {old.in_words} to {new.in_words}, {way} {far}.")


def _key_of(score: Score) -> Key:
    """Files often call every key major, so the last bass note counts for more than their word."""
    opening = score.measures[0]
    signature, stated = concert_key(score.parts, opening).signature, opening.mode
    # A close under another signature says nothing of the key in which the piece opens.
    at_home = [measure for measure in score.measures if measure.signatures == opening.signatures]
    tones = [tone for tone in tones_of(at_home) if not tone.is_drum]
    if not tones or stated not in ("", "major"):
        return Key.of_signature(signature, stated if stated in MODES else "major")
    final = min(tone.midi for tone in tones if tone.end >= tones[-1].onset + tones[-1].duration / 2)
    keys = [Key.of_signature(signature, mode) for mode in ("major", "minor")]
    heard = estimate_key(tones)  # a signature may be missing, or that of a mode
    closing = (key for key in (*keys, heard) if key.pitch_class == final % 12)
    return next(closing, keys[heard == keys[1]])


def for_instrument(score: Score, name: str) -> Score:
    """The first pitched part on one staff, written so that this instrument sounds the same notes.

    It moves by octaves if it would lie beyond the instrument's compass, and a notice says so.
    """
    instrument = instrument_named(name)
    fitting = (i for i, part in enumerate(score.parts) if part.staves == 1 and not part.is_drums)
    if (part := next(fitting, None)) is None:
        raise OptionError(f"{instrument.name} needs a part on one staff: choose a hand or a voice")
    octaves, notices = _octaves_to_fit(score, part, instrument)
    if len(score.parts) > 1:
        notices.append(f"Part {part + 1} was written for {instrument.name}; the others stay.")
    stated = [[n.transposition for n in m.notes if n.part == part] for m in score.measures]
    first = next((own[0] for own in stated if own), (0, 0))

    def move(moving: int, index: int) -> tuple[int, int]:
        if moving != part:
            return 0, 0
        steps, semitones = stated[index][0] if stated[index] else first
        fifths = fifths_in(steps, semitones) - instrument.fifths
        fifths = _respelled(fifths, score.measures[index].signatures[part], _MOST_READABLE)
        return semitones - instrument.semitones + 12 * octaves, fifths

    def in_its_clef(index: int, measure: Measure) -> Measure:
        clefs = [clef for clef in measure.clefs if clef.part != part]
        clefs += [] if index else [replace(instrument.clef, part=part)]
        notes = _with_free_stems(measure.notes, [part])
        return replace(measure, notes=tuple(notes), clefs=tuple(clefs))

    moved = renamed(_moved(score, move), part, instrument.name)
    parts = list(moved.parts)
    program = program_named(instrument.name)
    parts[part] = replace(parts[part], program=program or parts[part].program)
    measures = tuple(in_its_clef(index, measure) for index, measure in enumerate(moved.measures))
    document = write_musicxml(replace(moved, parts=tuple(parts), measures=measures))
    document = with_transposition(document, part, instrument.steps, instrument.semitones)
    return from_document(moved, document).noting(*notices)


def _octaves_to_fit(score: Score, part: int, instrument: Instrument) -> tuple[int, list[str]]:
    """And what to say of it."""
    own = (
        note for m in score.measures for note in m.notes if note.part == part and not note.is_cue
    )
    written = [note.sounding.midi - instrument.semitones for note in own if note.sounding]
    beyond = {
        octaves: sum(
            not instrument.lowest <= m + 12 * octaves <= instrument.highest for m in written
        )
        for octaves in sorted(range(-3, 4), key=abs)
    }
    fewest = min(beyond.values())
    allowed = fewest + _STRAYS * len(written) if fewest else 0
    octaves = next(own for own, count in beyond.items() if count <= allowed)
    notices = []
    if octaves:
        far = ("an octave", "two octaves", "three octaves")[abs(octaves) - 1]
        way = f"{far} {'higher' if octaves > 0 else 'lower'}"
        notices.append(f"It sounds {way}, to lie in the compass of the {instrument.name}.")
    if beyond[octaves]:
        notices.append(f"{beyond[octaves]} of the notes lie beyond the usual compass.")
    return octaves, notices


def _with_free_stems(notes: Sequence[Note], parts: Sequence[int]) -> list[Note]:
    """A stem's way depends on its note's place on the staff, unless it tells two voices apart."""
    voices = {(note.part, note.staff, note.voice) for note in notes if note.printed}
    on_staff = Counter((part, staff) for part, staff, _ in voices)
    in_voice = Counter((part, voice) for part, _, voice in voices)

    def is_free(note: Note) -> bool:
        is_alone = on_staff[note.part, note.staff] == in_voice[note.part, note.voice] == 1
        return note.part in parts and is_alone and note.stem in ("up", "down") and not note.grace

    return [replace(note, stem="") if note.pitch and is_free(note) else note for note in notes]


def _respelled(fifths: int, signature: int, most_signs: int) -> int:
    """The enharmonic move, if this one would give the signature too many sharps or flats."""
    new = signature + fifths
    return fifths - 12 * ((new > most_signs) - (new < -most_signs))


def _moved(score: Score, move: _Move) -> Score:
    def shift(part: int, index: int) -> tuple[int, int]:
        """Later keys, and transposing parts, may need the other spelling."""
        semitones, fifths = move(part, index)
        return semitones, _respelled(fifths, score.measures[index].signatures[part], _MOST_SIGNS)

    def shifted(index: int, measure: Measure) -> Measure:
        shifts = [shift(part, index) for part in range(len(score.parts))]
        signatures = (
            signature + (0 if part.is_drums else fifths)
            for signature, part, (_, fifths) in zip(
                measure.signatures, score.parts, shifts, strict=True
            )
        )
        notes = [transposed(note, *shifts[note.part]) for note in measure.notes]
        notes = _with_free_stems(notes, [part for part, by in enumerate(shifts) if by[0]])
        return replace(measure, notes=tuple(notes), signatures=tuple(signatures))

    if any(d.kind == "chord" for measure in score.measures for d in measure.directions):
        score = from_document(score, with_chords_transposed(write_musicxml(score), shift))
    moved = replace(score, measures=tuple(shifted(*placed) for placed in enumerate(score.measures)))
    frets = score.source.count(b"<fret") if score.source else 0
    if frets and (lost := frets - write_musicxml(moved).count(b"<fret")) > 0:
        return moved.noting(f"No free string reaches {lost} of the notes, so they have no fret.")
    return moved
