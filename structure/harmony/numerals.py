"""Roman numerals, in the convention of the DCML corpora.

Degrees in minor follow the natural minor scale: in A minor, G major is VII and G sharp
diminished is #viio, so different roots never share a label. A church mode's degrees are
those of the major or minor key on its tonic: in G Mixolydian, F major is bVII.
"""

from structure.model.vocabulary import AUGMENTED_SIXTHS, CHORD_TYPES
from xunpu.score import Key

_DEGREES = ("I", "V", "II", "VI", "III", "VII", "IV")  # by fifths above the tonic
_FORMS = {"o": "o", "o7": "o", "%7": "%", "+": "+", "+7": "+", "MM7": "M"}
_FIGURES = {3: ("", "6", "64"), 4: ("7", "65", "43", "2")}


def degree(root: int, key: Key, is_minor: bool) -> str:
    alter = (root - key.plain.signature + 1) // 7
    name = _DEGREES[(root - key.tonic) % 7]
    return "#" * alter + "b" * -alter + (name.lower() if is_minor else name)


def numeral(root: int, kind: str, inversion: int, suspension: str, key: Key, tonicised: Key) -> str:
    """`root` is a place on the line of fifths; `inversion` counts chord tones from the root."""
    if kind in AUGMENTED_SIXTHS:
        return kind + _applied_to(root - AUGMENTED_SIXTHS[kind], key)
    tones = CHORD_TYPES[kind]
    text = degree(root, tonicised, is_minor=tones[1] < 0) + _FORMS.get(kind, "")
    text += _FIGURES[len(tones)][inversion] + (f"({suspension})" if suspension else "")
    if tonicised.plain != key.plain:
        text += "/" + degree(tonicised.tonic, key, tonicised.is_minor)
    return text


def _applied_to(tonic: int, key: Key) -> str:
    """Nothing for the key's own tonic. The degree is minor if the scale gives it a minor third."""
    if tonic == key.tonic:
        return ""
    is_minor = tonic + 4 > key.plain.signature + 5 and tonic != key.tonic + 1
    return "/" + degree(tonic, key, is_minor)
