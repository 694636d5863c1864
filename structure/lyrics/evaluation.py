"""nDCG@10 with each text as the query, and the others of its group as what should be found."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from structure.lyrics.collection import Text
from structure.lyrics.profiles import PROFILES
from structure.lyrics.search import Index, Settings
from xunpu.errors import InputError
from xunpu.files import read_table
from xunpu.reporting.figures import Table

_GAINS = 1 / np.log2(np.arange(2, 12))
_USUAL = Settings()
_FIRST_STAGE = replace(_USUAL, feedback=0, profiles=(), hub_weight=0)
VARIANTS = {
    "words alone": replace(_FIRST_STAGE, retrievers=(1, 0, 0)),
    "n-grams alone": replace(_FIRST_STAGE, retrievers=(0, 1, 0)),
    "topics alone": replace(_FIRST_STAGE, retrievers=(0, 0, 1)),
    "first stage": _FIRST_STAGE,
    "with feedback and hubs, no profiles": replace(_USUAL, profiles=()),
    "profiles, ungated": replace(_USUAL, is_gated=False),
    "profiles, gated (as shipped)": _USUAL,
    **{
        f"without {name}": replace(_USUAL, profiles=tuple(p for p in PROFILES if p != name))
        for name in PROFILES
    },
    "profile weight halved": replace(_USUAL, profile_weight=_USUAL.profile_weight / 2),
    "profile weight doubled": replace(_USUAL, profile_weight=_USUAL.profile_weight * 2),
    "consensus depth halved": replace(_USUAL, consensus=_USUAL.consensus // 2),
    "consensus depth doubled": replace(_USUAL, consensus=_USUAL.consensus * 2),
}


def ndcg(
    index: Index, groups: dict[str, str], queries: Sequence[Text], settings: Settings
) -> float:
    sizes, scores = Counter(groups.values()), []
    for query in (query for query in queries if sizes[groups[query.id]] > 1):
        hits = [hit.text.id for hit in index.search(query.text, 11, settings)]
        is_right = [groups[name] == groups[query.id] for name in hits if name != query.id][:10]
        best = _GAINS[: sizes[groups[query.id]] - 1].sum()
        scores.append(_GAINS[: len(is_right)] @ is_right / best)
    return float(np.mean(scores))


def evaluate(data: Path, queries: int, report: Callable[[str], None]) -> list[Table]:
    """With at most so many `queries` from each collection."""
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for path in sorted(data.glob("audio/lyrics/*.tsv")):
        report(f"Searching {path.name}")
        rows = read_table(path)
        # Shuffled, since the tables list each group together, and ties fall in the given order.
        order = np.random.default_rng(1).permutation(len(rows))
        texts = [Text(rows[number]["id"], rows[number]["text"]) for number in order]
        index, groups = Index(texts), {row["id"]: row["group"] for row in rows}
        for name, settings in VARIANTS.items():
            figures[name][path.stem] = ndcg(index, groups, texts[:queries], settings)
    if not figures:
        raise InputError(f"{data} holds no collections in audio/lyrics")
    return [Table("nDCG@10", figures)]
