"""A progress bar on the terminal, for whatever takes more than a moment."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 2.0  # seconds before it appears


@contextmanager
def progress_bar(doing: str, total: int | None) -> Iterator[Callable[[int], object]]:
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}% {bar} {remaining} left" if total else "{desc} {elapsed}"
    with tqdm(desc=doing, total=total, delay=_PATIENCE, leave=False, bar_format=shape) as bar:
        yield lambda done: bar.update(done - bar.n)
