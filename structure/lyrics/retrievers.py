"""The first stage: BM25, and a semantic space that is learned from the collection itself."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from xunpu.inference import Array

_K1, _B = 1.5, 0.75
_TOPICS = 100
_MOST_ASKING = 2000


class Terms:
    """BM25's weights, with each text's scaled to length 1: a whole song can then be the query."""

    def __init__(self, texts: Iterable[list[str]]) -> None:
        self._columns: dict[str, int] = {}
        columns, counts = [], []
        for terms in texts:
            tally = Counter(terms)
            numbers = (self._columns.setdefault(term, len(self._columns)) for term in tally)
            columns.append(np.fromiter(numbers, np.int32))
            counts.append(np.fromiter(tally.values(), np.float32))
        every = np.concatenate(columns)
        holders = np.bincount(every, minlength=len(self._columns))
        self._rarity = np.log(1 + (len(columns) - holders + 0.5) / (holders + 0.5))
        self._usual = max(float(np.mean([own.sum() for own in counts])), 1)
        weights = np.concatenate(list(map(self._weights, columns, counts)))
        ends = np.cumsum([0, *map(len, columns)])
        shape = len(columns), len(self._columns)
        self.matrix = sparse.csr_array((weights, every, ends), shape).tocsc()

    def _weights(self, columns: Array, counts: Array) -> Array:
        saturation = _K1 * (1 - _B + _B * counts.sum() / self._usual)
        weights = self._rarity[columns] * counts / (counts + saturation)
        return (weights / (np.linalg.norm(weights) + 1e-9)).astype(np.float32)

    def vector(self, terms: list[str]) -> tuple[Array, Array]:
        """The columns of the terms that the collection has, and their weights."""
        tally = Counter(self._columns[term] for term in terms if term in self._columns)
        columns = np.fromiter(tally, int)
        return columns, self._weights(columns, np.fromiter(tally.values(), float))

    def scores(self, terms: list[str]) -> Array:
        columns, weights = self.vector(terms)
        return self.matrix[:, columns] @ weights

    def rarity(self, term: str) -> float:
        return float(self._rarity[self._columns[term]]) if term in self._columns else 0.0


class Topics:
    """Latent semantic analysis: words that keep the same company count as alike."""

    def __init__(self, words: Terms) -> None:
        self._words = words
        count = min(_TOPICS, min(words.matrix.shape) // 5)
        self._basis = np.zeros((words.matrix.shape[1], 1), np.float32)
        if count > 1:
            _, strengths, basis = svds(words.matrix, count, rng=0)
            self._basis = basis.T / np.sqrt(strengths + 1e-3)
        self.places = unit(words.matrix @ self._basis)
        self.hubness = _hubness(self.places)

    def scores(self, terms: list[str]) -> Array:
        columns, weights = self._words.vector(terms)
        return self.places @ unit(weights @ self._basis[columns])


def _hubness(places: Array) -> Array:
    """How high each text stands for the ten others that rank it highest, in deviations."""
    asking = np.arange(0, len(places), 1 + len(places) // _MOST_ASKING)
    highest = np.zeros((10, len(places)), np.float32)
    for rows in np.array_split(asking, 1 + len(asking) // 100):
        alike = places[rows] @ places.T
        alike[np.arange(len(rows)), rows] = alike.mean(1)
        alike = (alike - alike.mean(1, keepdims=True)) / (alike.std(1, keepdims=True) + 1e-6)
        highest = np.partition(np.vstack([highest, alike]), -10, 0)[-10:]
    return highest.mean(0)


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
