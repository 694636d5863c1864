"""The first stage: BM25, and a semantic space that is learned from the collection itself."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structure.lyrics.terms import TEXT_BITS
from xunpu.inference import Array, standardised

_K1, _B = 1.5, 0.75  # BM25's usual constants
_TOPICS, _TEXTS_A_TOPIC = 100, 5  # the most, and the fewest
_SAMPLE = 2000  # texts, spread over a larger collection, that topics and hubs are found from
_ADMIRERS = 10


class Vector(NamedTuple):
    """The terms that a text has, by number, and their weights."""

    terms: Array
    weights: Array


class Terms:
    """BM25's weights, with each text's scaled to length 1: a whole song can then be the query."""

    def __init__(self, texts: Sequence[Array]) -> None:
        self._each = texts
        lengths = np.array(list(map(len, texts)))
        self._usual_length = max(float(lengths.mean()), 1)
        # The inverted index: term by term, the texts that hold it and its weight there.
        terms, self._texts, counts = _postings(texts)
        self._starts = np.flatnonzero(_is_new(terms))
        self._known, self.holders = terms[self._starts], np.diff(self._starts, append=len(terms))
        self._rarity = np.log(1 + (len(texts) - self.holders + 0.5) / (self.holders + 0.5))
        weights = self._bm25(self._rarity.repeat(self.holders), counts, lengths[self._texts])
        norms = np.sqrt(np.bincount(self._texts, weights**2))
        self._weights = (weights / norms[self._texts]).astype(np.float32)

    def _bm25(self, rarity: Array, counts: Array, length: Array) -> Array:
        return rarity * counts / (counts + _K1 * (1 - _B + _B * length / self._usual_length))

    def vectors(self) -> list[Vector]:
        """Of all the texts."""
        by_text = np.argsort(self._texts, kind="stable")
        numbers = np.arange(len(self._known)).repeat(self.holders)[by_text]
        ends = np.bincount(self._texts, minlength=len(self._each)).cumsum()[:-1]
        return list(map(Vector, np.split(numbers, ends), np.split(self._weights[by_text], ends)))

    def _numbers(self, terms: Array) -> Array:
        """Of those that the collection has."""
        first, after = (np.searchsorted(self._known, terms, side) for side in ("left", "right"))
        return first[after > first]

    def vector(self, terms: Array) -> Vector:
        numbers, counts = np.unique(self._numbers(terms), return_counts=True)
        weights = self._bm25(self._rarity[numbers], counts, counts.sum())
        return Vector(numbers, unit(weights).astype(np.float32))

    def blend(self, texts: Array, shares: Array) -> Vector:
        total = np.zeros(len(self.holders))
        for text, share in zip(texts, shares, strict=True):
            numbers, weights = self.vector(self._each[text])
            total[numbers] += share * weights
        return Vector(np.flatnonzero(total), total[total != 0])

    def likeness(self, vector: Vector) -> Array:
        """Of each text."""
        holders = self.holders[vector.terms]
        skipped = self._starts[vector.terms] - (holders.cumsum() - holders)
        entries = np.arange(holders.sum()) + skipped.repeat(holders)
        products = self._weights[entries] * vector.weights.repeat(holders)
        return np.bincount(self._texts[entries], products, len(self._each)).astype(float)

    def scores(self, terms: Array) -> Array:
        return self.likeness(self.vector(terms))

    def rarities(self, terms: Array) -> dict[int, float]:
        """Of those that the collection has."""
        numbers = self._numbers(terms)
        return dict(zip(self._known[numbers].tolist(), self._rarity[numbers].tolist(), strict=True))


def _postings(texts: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Each term with each text that holds it, in order, and how often it stands there."""
    holders = np.arange(len(texts), dtype=np.uint64).repeat(list(map(len, texts)))
    pairs = np.sort(np.concatenate(texts) << TEXT_BITS | holders)
    firsts = np.flatnonzero(_is_new(pairs))
    counts, pairs = np.diff(firsts, append=len(pairs)), pairs[firsts]
    return pairs >> TEXT_BITS, (pairs & (1 << TEXT_BITS) - 1).astype(np.int32), counts


def _is_new(ordered: Array) -> Array:
    return np.diff(ordered, prepend=~ordered[:1]) != 0


class Topics:
    """Latent semantic analysis: words that keep the same company count as alike."""

    def __init__(self, words: Terms) -> None:
        self._words, vectors = words, words.vectors()
        texts = len(vectors)
        self._sample = np.linspace(0, texts - 1, min(texts, _SAMPLE)).round().astype(int)
        topics = min(_TOPICS, min(texts, len(words.holders)) // _TEXTS_A_TOPIC)
        self._basis = np.zeros((len(words.holders), topics), np.float32)
        if topics > 1:
            sample = [vectors[text] for text in self._sample]
            for (terms, weights), shares in zip(sample, _shares(sample, topics), strict=True):
                self._basis[terms] += np.outer(weights, shares)
        self._places = unit(np.array(list(map(self._place, vectors))))

    def _place(self, vector: Vector) -> Array:
        return vector.weights @ self._basis[vector.terms]

    def scores(self, terms: Array) -> Array:
        return self._places @ unit(self._place(self._words.vector(terms)))

    @cached_property
    def hubness(self) -> Array:
        """How high each text stands for the few others that rank it highest, in deviations."""
        highest = np.zeros((_ADMIRERS, len(self._places)), np.float32)
        for rows in np.array_split(self._sample, 1 + len(self._sample) // 100):
            alike = self._places[rows] @ self._places.T
            alike[np.arange(len(rows)), rows] = alike.mean(1)
            alike = standardised(alike.T).T
            highest = np.partition(np.vstack([highest, alike]), -_ADMIRERS, 0)[-_ADMIRERS:]
        return highest.mean(0)


def _shares(vectors: Sequence[Vector], topics: int) -> Array:
    """(texts, topics): how each topic is made from the texts, with the strong ones evened out."""
    is_shared = np.bincount(np.concatenate([vector.terms for vector in vectors])) > 1
    columns = is_shared.cumsum() * is_shared  # column 0 takes the words of one text alone
    table = np.zeros((len(vectors), columns.max(initial=0) + 1), np.float32)
    for row, (terms, weights) in zip(table, vectors, strict=True):
        row[columns[terms]] = weights
    table[:, 0] = 0
    likeness = table @ table.T
    np.fill_diagonal(likeness, [vector.weights @ vector.weights for vector in vectors])
    squares, directions = np.linalg.eigh(likeness)
    strengths = np.sqrt(squares[-topics:].clip(0)) + 1e-3
    return directions[:, -topics:] / strengths**1.5


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
