"""A piece as another hand might have written it down, with the same analysis."""

from dataclasses import replace

import numpy as np

from structure.model.notes import SIGNS, TICKS, Notes, with_blocks
from structure.model.vocabulary import CHORD_TYPES, SUSPENSIONS
from structure.training.pieces import UNKNOWN, LabelledPiece

Random = np.random.Generator
_CLOSING_SIGNS = np.isin(SIGNS, ("repeat_end", "double_bar"))
_SHORTEST_BAR, _LONGEST_BAR = 3 * TICKS // 2, 6 * TICKS
# The chance of each change. Those of one table exclude each other.
_BARRINGS = {"halved": 0.15, "joined": 0.15}
_TEXTURES = {"tune": 0.05, "lead sheet": 0.05, "upper hand up": 0.1, "lower hand down": 0.1}
_STAVES = {"melody alone above": 0.15, "split by pitch": 0.1}
_VALUES = {"doubled": 0.2, "halved": 0.25}
_SYMBOLS_SHOWN, _LEGATO = 0.4, 0.1


def varied(piece: LabelledPiece, random: Random) -> LabelledPiece:
    notes = piece.notes
    match _one_or_none(_BARRINGS, random):
        case "halved":
            notes = _bars_halved(notes)
        case "joined":
            notes = _bars_joined(notes, int(random.integers(2)))
    notes = _in_another_texture(notes, piece, random)
    match _one_or_none(_STAVES, random):
        case "melody alone above":  # as a voice's, or a first violin's
            notes = replace(notes, is_upper=notes.is_melody)
        case "split by pitch":
            notes = replace(notes, is_upper=notes.midi >= np.median(piece.notes.midi))
    if random.random() < _LEGATO:
        notes = _legato(notes)
    piece, bar = replace(piece, notes=notes), np.median(notes.bar_length)
    match _one_or_none(_VALUES, random):
        case "doubled" if 2 * bar <= _LONGEST_BAR:
            return _in_other_values(piece, 2)
        case "halved" if bar / 2 >= _SHORTEST_BAR:
            return _in_other_values(piece, 0.5)
    return piece


def _one_or_none(chances: dict[str, float], random: Random) -> str:
    return str(random.choice([*chances, ""], p=[*chances.values(), 1 - sum(chances.values())]))


def _in_another_texture(notes: Notes, piece: LabelledPiece, random: Random) -> Notes:
    if piece.source == "lead sheets":
        return _lead_sheet(notes, piece) if random.random() < _SYMBOLS_SHOWN else notes
    match _one_or_none(_TEXTURES, random):
        case "tune":
            return _top_line(notes)
        case "lead sheet" if "harmony" in piece.tables:
            return _lead_sheet(_top_line(notes), piece)
        case "upper hand up":
            return replace(notes, midi=notes.midi + 12 * notes.is_upper).in_order()
        case "lower hand down":
            return replace(notes, midi=notes.midi - 12 * ~notes.is_upper).in_order()
    return notes


def _in_other_values(piece: LabelledPiece, factor: float) -> LabelledPiece:
    names = ("onset", "end", "starts", "bar_length", "beat_length", "lead_in")
    notes = replace(
        piece.notes, **{name: (getattr(piece.notes, name) * factor).astype(int) for name in names}
    )
    if np.diff(notes.starts).min() < 1 or notes.beat_length.min() < 1:
        return piece
    notes = replace(notes, end=np.maximum(notes.end, notes.onset + 1))
    tables = {
        name: np.column_stack([(table[:, 0] * factor).astype(int), table[:, 1:]])
        for name, table in piece.tables.items()
    }
    return replace(
        piece, notes=notes.only(notes.onset < notes.starts[-1]).in_order(), tables=tables
    )


def _bars_halved(notes: Notes) -> Notes:
    """4/4 as 2/4, or 6/8 as 3/8."""
    half = notes.bar_length // 2
    if (half % notes.beat_length).any() or half.min() < _SHORTEST_BAR:
        return notes
    middles = notes.starts[:-1] - notes.lead_in + half
    middles = middles[(middles > notes.starts[:-1]) & (middles < notes.starts[1:])]
    starts = np.union1d(notes.starts, middles)
    old = notes.measure_at(starts[:-1])
    is_first, is_last = starts[:-1] == notes.starts[old], starts[1:] == notes.starts[old + 1]
    return replace(
        notes,
        starts=starts,
        bar_length=half[old],
        beat_length=notes.beat_length[old],
        lead_in=(notes.lead_in % half)[old] * is_first,
        signature=notes.signature[old],
        signs=notes.signs[old] & np.where(_CLOSING_SIGNS, is_last[:, None], is_first[:, None]),
    )


def _bars_joined(notes: Notes, offset: int) -> Notes:
    """2/4 as 4/4, or 3/4 as 6/4. With an offset, the first full bar becomes an upbeat."""
    bar = notes.bar_length[0]
    if (notes.bar_length != bar).any() or 2 * bar > _LONGEST_BAR:
        return notes
    is_weak = (np.cumsum(notes.lead_in == 0) + offset) % 2 == 0
    follows_a_close = np.append(True, notes.signs[:-1, _CLOSING_SIGNS].any(1))
    kept = np.flatnonzero((~is_weak & (notes.lead_in == 0)) | follows_a_close)
    is_triple = bar == 3 * notes.beat_length[kept]
    return replace(
        notes,
        starts=np.append(notes.starts[kept], notes.starts[-1]),
        bar_length=2 * notes.bar_length[kept],
        beat_length=np.where(is_triple, bar, notes.beat_length[kept]),
        lead_in=(notes.lead_in + bar * is_weak)[kept],
        signature=notes.signature[kept],
        signs=np.logical_or.reduceat(notes.signs, kept),
    )


def _top_line(notes: Notes) -> Notes:
    upper = notes.only(notes.is_upper) if notes.is_upper.any() else notes
    top = upper.only(np.diff(upper.onset, append=10**9) > 0)
    return replace(top, end=np.minimum(top.end, np.append(top.onset[1:], 10**9)))


def _lead_sheet(tune: Notes, piece: LabelledPiece) -> Notes:
    """Under the tune, the piece's chords as a player would name them."""
    types = list(CHORD_TYPES.values())
    blocks = []
    for time, key, _, chord, _, suspension, root, bass in piece.tables["harmony"].tolist():
        tones = [root + tone for tone in types[chord % len(types)]]
        if SUSPENSIONS[suspension] == "64":
            tones = [root - 1 + tone for tone in CHORD_TYPES["m" if key % 2 else "M"]]
        blocks.append((time, [] if chord == UNKNOWN else [bass, *tones]))
    return with_blocks(tune, blocks)


def _legato(notes: Notes) -> Notes:
    """Short rests filled, as by a pedal or by a careless transcription."""
    beat = notes.beat_length[notes.measure_at(notes.onset)]
    following = np.append(notes.onset, notes.starts[-1])
    following = following[np.minimum(np.searchsorted(notes.onset, notes.end), len(notes.onset))]
    fills = (following > notes.end) & (following - notes.end <= beat)
    return replace(notes, end=np.where(fills, following, notes.end))
