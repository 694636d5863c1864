"""The words with which a score tells how to play."""

import re
from difflib import get_close_matches
from functools import lru_cache

# Misread words are mended towards these, and a line of them is no verse.
_TERMS = """
accel accelerando adagietto adagio affettuoso agitato allargando allegretto allegro andante
andantino animato appassionato arco assai brio calando cantabile capo coda cres cresc crescendo
decresc decrescendo dim dimin diminuendo div dol dolce dolcissimo espr espress espressivo forza
fuoco giocoso grave grazioso larghetto largo legatissimo legato leggiero lent lento maestoso marcato
meno menuetto moderato modéré molto morendo mosso moto pesante pianissimo piu pizz più poco
prestissimo presto rall rallentando rinf risoluto rit ritard ritardando riten ritenuto rubato
scherzando segue semplice sempre senza simile smorz smorzando solo sostenuto sotto stacc
staccato stretto stringendo subito tempo ten tenuto tranquillo trio troppo tutti unis vivace vivo
""".split()
# So like some of those that they would be mended, and too rare to mend others towards.
_AKIN = """
accelerato calmando espressione giocosa leggero leggiera lentissimo menuet minuetto moderate
rallentato ritardo scherzo sforzando stretta tranquille
""".split()
_DYNAMIC = re.compile(r"p{1,4}|f{1,4}|m[pf]|s?f[zp]|sff?|rfz?")


def is_dynamic(word: str) -> bool:
    return bool(_DYNAMIC.fullmatch(word.strip(".,()")))


@lru_cache(maxsize=4096)
def mended(word: str) -> str:
    plain = word.lower().rstrip(".,")
    close = (
        get_close_matches(plain, _TERMS, 1, 0.82) if len(plain) > 4 and plain not in _AKIN else []
    )
    if not close or plain == close[0] or (len(plain) < len(close[0]) and word.endswith(".")):
        return word
    return (close[0].capitalize() if word[0].isupper() else close[0]) + word[len(plain) :]


def is_term(word: str) -> bool:
    plain = mended(word).lower().strip(".,()")
    return plain in _TERMS or plain in _AKIN
