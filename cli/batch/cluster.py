"""A Dask cluster, local or the user's, and what it means when that falls silent."""

import logging
import signal
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, Future, LocalCluster, wait
from distributed.client import ClosedClientError

from cli.files import say
from xunpu import XunpuError

_PATIENCE = 10  # seconds, for a scheduler to answer
_LOOK_EVERY = 2  # seconds, for workers that have come or gone


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client, self._address, self._is_idle = client, client.scheduler.address, False

    def threads(self) -> int:
        with self._watching():
            return sum(self._client.nthreads().values())

    def start(self, task: Callable[..., Any], *arguments: object) -> Future:
        with self._watching():
            return self._client.submit(task, *arguments, pure=False)

    def finished(self, futures: Collection[Future]) -> Iterator[tuple[Future, Any]]:
        """Those that end within a short while, each with its result or the error that it met."""
        was_idle, self._is_idle = self._is_idle, not self.threads()
        if self._is_idle and not was_idle:
            say(f"Waiting for a worker. Start one with: dask worker {self._address} --nthreads 1")
        with self._watching(), suppress(TimeoutError):
            wait(list(futures), _LOOK_EVERY, "FIRST_COMPLETED")
        for future in [future for future in futures if future.done()]:
            with self._watching():
                result = future.exception() if future.status == "error" else future.result()
            yield future, result

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ClosedClientError
            yield
        except (OSError, CancelledError, ClosedClientError) as error:
            raise XunpuError(
                f"lost the Dask scheduler at {self._address}; run this again to go on"
            ) from error


@contextmanager
def open_cluster(workers: int, scheduler: str | None) -> Iterator[Cluster]:
    if scheduler:
        for chatty in ("distributed", "distributed.client", "tornado.application", "asyncio"):
            logging.getLogger(chatty).setLevel(logging.CRITICAL + 1)  # or it prints tracebacks
        try:
            remote = Client(scheduler, timeout=_PATIENCE)
        except (OSError, ValueError) as error:
            raise XunpuError(f"no Dask scheduler answers at {scheduler}") from error
        with remote:
            yield Cluster(remote)
        return
    quiet = {
        "dashboard_address": None,
        "silence_logs": logging.CRITICAL,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", memory_limit=0, **quiet
        ) as cluster,
        Client(cluster) as local,
    ):
        local.run(_ignore_ctrl_c)
        yield Cluster(local)


def _ignore_ctrl_c() -> None:
    """A terminal sends it to the workers too, each of which would print a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
