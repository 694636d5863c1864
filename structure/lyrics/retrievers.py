"""The first stage: BM25, and a semantic space that is learned from the collection itself."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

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

    def __init__(self, texts: Iterable[Array]) -> None:
        terms, counts = zip(*(np.unique(own, return_counts=True) for own in texts), strict=True)
        sizes, every = np.array(list(map(len, terms))), np.concatenate(terms)
        # The inverted index: term by term, the texts that hold it and its weight there.
        by_term = np.argsort(every)
        self._known, self.holders = np.unique(every, return_counts=True)
        self._starts = self.holders.cumsum() - self.holders
        self._texts = np.arange(len(sizes)).repeat(sizes)[by_term]
        self._rarity = np.log(1 + (len(sizes) - self.holders + 0.5) / (self.holders + 0.5))
        self._usual_length = max(float(np.mean([own.sum() for own in counts])), 1)
        numbers = np.empty(len(every), np.int32)
        numbers[by_term] = np.arange(len(self._known)).repeat(self.holders)
        self.vectors = list(map(self._weighed, np.split(numbers, sizes.cumsum()[:-1]), counts))
        self._weights = np.concatenate([vector.weights for vector in self.vectors])[by_term]

    def _weighed(self, numbers: Array, counts: Array) -> Vector:
        saturation = _K1 * (1 - _B + _B * counts.sum() / self._usual_length)
        weights = self._rarity[numbers] * counts / (counts + saturation)
        return Vector(numbers, unit(weights).astype(np.float32))

    def _numbers(self, terms: Array) -> Array:
        """Of those that the collection has."""
        first, after = (np.searchsorted(self._known, terms, side) for side in ("left", "right"))
        return first[after > first]

    def vector(self, terms: Array) -> Vector:
        return self._weighed(*np.unique(self._numbers(terms), return_counts=True))

    def blend(self, texts: Array, shares: Array) -> Vector:
        total = np.zeros(len(self.holders))
        for text, share in zip(texts, shares, strict=True):
            total[self.vectors[text].terms] += share * self.vectors[text].weights
        return Vector(np.flatnonzero(total), total[total != 0])

    def likeness(self, vector: Vector) -> Array:
        """Of each text."""
        holders = self.holders[vector.terms]
        skipped = self._starts[vector.terms] - (holders.cumsum() - holders)
        entries = np.arange(holders.sum()) + skipped.repeat(holders)
        products = self._weights[entries] * vector.weights.repeat(holders)
        return np.bincount(self._texts[entries], products, len(self.vectors)).astype(float)

    def scores(self, terms: Array) -> Array:
        return self.likeness(self.vector(terms))

    def rarities(self, terms: Array) -> dict[int, float]:
        """Of those that the collection has."""
        numbers = self._numbers(terms)
        return dict(zip(self._known[numbers].tolist(), self._rarity[numbers].tolist(), strict=True))


class Topics:
    """Latent semantic analysis: words that keep the same company count as alike."""

    def __init__(self, words: Terms) -> None:
        self._words, texts = words, len(words.vectors)
        self._sample = np.linspace(0, texts - 1, min(texts, _SAMPLE)).round().astype(int)
        topics = min(_TOPICS, min(texts, len(words.holders)) // _TEXTS_A_TOPIC)
        self._basis = np.zeros((len(words.holders), topics), np.float32)
        if topics > 1:
            sample = [words.vectors[text] for text in self._sample]
            for (terms, weights), shares in zip(sample, _shares(sample, topics), strict=True):
                self._basis[terms] += np.outer(weights, shares)
        self._places = unit(np.array(list(map(self._place, words.vectors))))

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
