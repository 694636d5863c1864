"""How far a long job has come. Nothing is shown, unless a program sets a `display`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Step = TypeVar("Step")
# Given what is being done, and the steps if they are known. It yields what to tell of those done.
Display = Callable[[str, int | None], AbstractContextManager[Callable[[int], object]]]

display: ContextVar[Display] = ContextVar("display", default=lambda *_: nullcontext(lambda _: None))


def counted(steps: Iterable[Step], doing: str, total: int | None) -> Iterator[Step]:
    with display.get()(doing, total) as tell:
        for done, step in enumerate(steps):
            tell(done)
            yield step
