"""What the parts' names and words say about how they sound."""

from dataclasses import replace
from statistics import mode

from graphomr.decode.instruments import program_of, transposition_of
from xunpu.formats.instruments import VOICE
from xunpu.score import Part, Score

_VIOLA, _CONTRABASS = 41, 43
_STRINGS, _TRUMPET_AND_HORN = (40, 41, 42), (56, 60)  # General MIDI's programs


def with_players(score: Score, headed: str) -> Score:
    """With programs and transpositions. `headed` is the instrument that the heading names."""
    parts = [_player(score, index, headed) for index in range(len(score.parts))]
    concert = _concert_signature(score, parts)
    intervals = [_interval(score, index, part, concert) for index, part in enumerate(parts)]
    if _is_in_c(score, intervals, concert):
        intervals = [interval if not interval[1] % 12 else (0, 0) for interval in intervals]
    measures = (
        replace(m, notes=tuple(replace(n, transposition=intervals[n.part]) for n in m.notes))
        for m in score.measures
    )
    return replace(score, parts=tuple(parts), measures=tuple(measures))


def _player(score: Score, index: int, headed: str) -> Part:
    part = score.parts[index]
    if part.staves > 1:
        return part
    if not part.name and headed and len(score.parts) == 1:
        return Part(headed, 1, program_of(headed) or 0)
    sung = {note.part for measure in score.measures for note in measure.notes if note.lyric}
    is_hymn = len(score.parts) == 2 and sung == {0} and score.parts[1].staves == 1
    if not part.name and index in sung and not is_hymn:
        return Part("Voice", 1, VOICE)
    if program_of(part.name) is None and (index in sung or is_hymn):
        return replace(part, program=VOICE)
    if part.program == _CONTRABASS and index in sung:  # a choir's "Bassi"
        return replace(part, program=VOICE)
    has_strings = any(other.program in _STRINGS for other in score.parts)
    if part.program == VOICE and not sung and has_strings:
        # French scores call their violas "Altos".
        played = {"bass": _CONTRABASS, "alto": _VIOLA}.get(part.name[:4].lower(), VOICE)
        return replace(part, program=played)
    return part


def _concert_signature(score: Score, parts: list[Part]) -> int | None:
    """The opening one of most parts that sound as written, or octaves away; None without any."""
    signatures = [
        signature
        for part, signature in zip(parts, score.measures[0].signatures, strict=True)
        if not transposition_of(part.name, None)[1] % 12
    ]
    return mode(signatures) if signatures else None


def _is_in_c(score: Score, intervals: list[tuple[int, int]], concert: int | None) -> bool:
    """Whether the transposing parts are printed as they sound, in the others' sharps or flats."""
    signatures = zip(score.measures[0].signatures, intervals, strict=True)
    return bool(concert) and all(own == concert for own, (_, shift) in signatures if shift % 12)


def _interval(score: Score, index: int, part: Part, concert: int | None) -> tuple[int, int]:
    own = score.measures[0].signatures[index]
    # Horns and trumpets often go without a signature, whatever their key.
    is_telling = own or part.program not in _TRUMPET_AND_HORN
    sharps_more = own - concert if is_telling and concert is not None else None
    steps, semitones = transposition_of(part.name, sharps_more)
    has_octave_clef = any(clef.octave for clef in score.measures[0].clefs if clef.part == index)
    return (0, 0) if has_octave_clef and not semitones % 12 else (steps, semitones)
