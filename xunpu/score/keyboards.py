"""A keyboard that a file writes as two parts, one for each hand."""

from collections.abc import Sequence

from xunpu.score.model import Part

_KEYBOARDS = (*range(8), *range(16, 21))  # General MIDI pianos and organs


def paired_hands(parts: Sequence[Part]) -> tuple[int, int] | None:
    """The indices of the right hand's part and the left's, if the last two are such a pair."""
    pitched = [index for index, part in enumerate(parts) if not part.is_drums]
    if len(pitched) < 2 or any(part.staves > 1 for part in parts):
        return None
    upper, lower = (parts[index] for index in pitched[-2:])
    names = f"{upper.name} {lower.name}".lower()
    is_pair = "pian" in upper.name.lower() or (
        len(pitched) == 2 and ("hand" in names or not names.strip())
    )
    if is_pair and upper.program in _KEYBOARDS and lower.program in _KEYBOARDS:
        return pitched[-2], pitched[-1]
    return None
