"""A labelled page as arrays: `ink`, `masks` (one bit a mask) and `symbols` (one row a symbol).

A scan also has `known_masks`, and `unsure`: one bit a family, set where a symbol may lack a label.
"""

from graphomr.symbols import ATTRIBUTES, KINDS

Label = list[float]

UNKNOWN = -1.0
COLUMNS = ("x", "y", "family", "reach", *ATTRIBUTES)
COLUMN = {name: index for index, name in enumerate(COLUMNS)}
_FAMILY_ORDER = list(dict.fromkeys(family for family, _ in KINDS))


def symbol_row(x: float, y: float, family: str, kind: str, /, **known: float) -> Label:
    values = known | {"x": x, "y": y, "family": _FAMILY_ORDER.index(family)}
    values["kind"] = KINDS.index((family, kind))
    return [float(values.get(name, UNKNOWN)) for name in COLUMNS]
