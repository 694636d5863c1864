"""Several retrievers, then profiles that count as far as their consensus bears them out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import fsum
from typing import Any

import numpy as np

from structure.lyrics.collection import Text
from structure.lyrics.profiles import PROFILES
from structure.lyrics.retrievers import Terms, Topics
from structure.lyrics.terms import gram_terms, terms_of, word_terms
from structure.lyrics.verse import Verse, lines_of, verse_of
from xunpu import InputError, OptionError, limits
from xunpu.inference import Array, standardised

_FEWEST_LINES = 2  # of a query that has a form of its own
_SHOWN_LINES = 2
_ITSELF = 0.99  # the likeness from which a text is the query's own
_LEAST_SCORE = 0.1  # that a text which is agreed on counts as having
_GATE_SHUT, _BEST_FIT = -0.5, 4  # in deviations from the average text's fit to a profile
_SAY = {"line form": 6}  # against 1 for the other profiles, which words already tell much of


@dataclass(frozen=True)
class Settings:
    retrievers: tuple[float, float, float] = (0.25, 1.0, 0.75)  # words, n-grams and topics
    consensus: int = 10  # how far down each retriever's list agreement is looked for
    feedback: float = 0.55  # of likeness to the texts agreed on
    profiles: tuple[str, ...] = tuple(PROFILES)
    profile_weight: float = 0.1
    hub_weight: float = 0.6  # against texts that are near everything
    is_gated: bool = True


@dataclass(frozen=True)
class Hit:
    text: Text
    score: float


@dataclass(frozen=True)
class _Wording:
    """A verse as strings, in which a run of whole words or of whole lines is a substring."""

    words: str
    lines: str

    @classmethod
    def of(cls, verse: Verse) -> "_Wording":
        lines = [" ".join(line) for line in verse]
        return cls(f" {' '.join(lines)} ", f"|{'|'.join(lines)}|")


def _lifted(scores: Array, is_chosen: Array) -> Array:
    """The chosen ones above all others, in the order that they had."""
    if is_chosen.all() or not is_chosen.any():
        return scores
    return scores + is_chosen * max(0, scores[~is_chosen].max() - scores[is_chosen].min() + 1)


class Index:
    def __init__(self, texts: Sequence[Text]) -> None:
        if not texts:
            raise InputError("there are no texts to search")
        limits.check(len(texts), limits.TEXTS, "texts")
        self.texts, self._verses = texts, [verse_of(text.text) for text in texts]
        self._words = Terms(list(map(word_terms, self._verses)))
        with ThreadPoolExecutor(1) as aside:
            topics = aside.submit(Topics, self._words)
            self._grams = Terms(list(map(gram_terms, self._verses)))
            self._wordings = list(map(_Wording.of, self._verses))
        self._topics = topics.result()

    @cached_property
    def _profiles(self) -> dict[str, Terms]:
        return {
            name: Terms([terms_of(traits(verse)) for verse in self._verses])
            for name, traits in PROFILES.items()
        }

    def search(self, query: str, top: int = 10, settings: Settings | None = None) -> list[Hit]:
        """The best first: those that hold the query word for word, and then those most like it.

        Texts that share nothing with the query are left out.
        """
        if not (verse := verse_of(query)):
            raise OptionError("the query holds no words")
        settings, words = settings or Settings(), word_terms(verse)
        grams = self._grams.scores(gram_terms(verse))
        lists = [self._words.scores(words), grams, self._topics.scores(words)]
        # The query's own text is the first hit, but no witness to what else is wanted.
        is_itself = grams > _ITSELF
        lists = [standardised(np.where(is_itself, np.median(own), own)) for own in lists]
        scores = np.average(lists, 0, settings.retrievers)
        if len(verse) >= _FEWEST_LINES:
            scores = self._reranked(verse, lists, scores, is_itself, settings)
        asked = _Wording.of(verse)
        # Likeness favours short texts, so a long one with the very line has to be lifted over them.
        for is_exact in (
            np.array([asked.words in own.words for own in self._wordings]),
            np.array([asked.lines in own.lines for own in self._wordings]),
        ):
            scores = _lifted(scores, is_exact)
        scores = np.where(is_itself, scores.max() + 1, scores)
        order = np.argsort(-scores, kind="stable")
        return [Hit(self.texts[i], float(scores[i])) for i in order[grams[order] > 0][:top]]

    def _reranked(
        self, verse: Verse, lists: list[Array], scores: Array, is_itself: Array, settings: Settings
    ) -> Array:
        votes = np.zeros(len(scores))
        for own in lists:
            votes[np.argsort(-own, kind="stable")[: settings.consensus]] += 1
        agreed = np.flatnonzero((votes > 1) & ~is_itself)
        if not len(agreed):
            return scores
        trust = (votes[agreed] - 1) * np.maximum(scores[agreed], _LEAST_SCORE) ** 2
        likeness = self._grams.likeness(self._grams.blend(agreed, trust))
        likeness[agreed] -= trust  # no text vouches for itself
        total = scores + settings.feedback * standardised(likeness)
        for name in settings.profiles:
            fits = self._profiles[name].scores(terms_of(PROFILES[name](verse)))
            fits = standardised(np.where(is_itself, np.median(fits), fits))
            # Shut where the texts agreed on fit this profile clearly worse than the average does.
            gate = np.clip(np.average(fits[agreed], weights=trust) - _GATE_SHUT, 0, 1)
            weight = settings.profile_weight * _SAY.get(name, 1)
            total += weight * (gate if settings.is_gated else 1) * np.minimum(fits, _BEST_FIT)
        return total - settings.hub_weight * self._topics.hubness

    def shown(self, query: str, top: int, *, whole: bool = False) -> list[dict[str, Any]]:
        """The hits as plain data, each with the lines that matched, and if `whole` all of them."""
        wanted = self._grams.rarities(gram_terms(verse_of(query)))
        return [
            {"id": hit.text.id, "score": round(hit.score, 3), "title": hit.text.title}
            | {"lines": _matching_lines(wanted, hit.text.text)}
            | ({"text": "\n".join(lines_of(hit.text.text))} if whole else {})
            for hit in self.search(query, top)
        ]


@lru_cache(2048)
def _terms_by_line(text: str) -> dict[str, frozenset[int]]:
    return {line: frozenset(gram_terms(verse_of(line)).tolist()) for line in lines_of(text)}


def _matching_lines(wanted: dict[int, float], text: str) -> list[str]:
    """Those that share the rarest terms with the query, in their order."""
    shared = {
        line: fsum(wanted[term] for term in terms & wanted.keys())
        for line, terms in _terms_by_line(text).items()
    }
    best = sorted(shared, key=lambda line: -shared[line])[:_SHOWN_LINES]
    return [line for line in shared if line in best and shared[line] > shared[best[0]] / 2]
