"""A Dask cluster as the workers of a run."""

import logging
import os
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from terraprep import __version__
from terraprep.errors import TerraprepError
from terraprep.execution.work import Workers

_CONNECT_S = 15
_COUNT_EVERY_S = 2.0
_GO_ON = "The crops so far are kept: run the same command again to go on."


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """Connects to the Dask scheduler at an address, or in a scheduler file."""
    try:
        import distributed
    except ImportError:
        raise TerraprepError('--scheduler needs Dask. Run: pip install ".[cluster]"') from None
    is_file = address.endswith(".json")
    where = {"scheduler_file" if is_file else "address": address}
    try:
        if is_file:
            os.stat(address)  # Dask would wait for it without end.
        client = distributed.Client(**where, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise TerraprepError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "--scheduler the address that it prints."
        ) from None
    # These log a lost scheduler as a page of tracebacks, above the message that says so.
    for logger in ("distributed.client", "distributed.batched"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    executor = client.get_executor(pure=False)
    try:
        yield Workers(executor, _Capacity(client))
    except distributed.KilledWorker:
        raise TerraprepError(
            f"One task killed several of the cluster's workers. Give them more memory. {_GO_ON}"
        ) from None
    except (CancelledError, distributed.comm.CommClosedError, ConnectionError):
        raise TerraprepError(f"The scheduler at {address} is gone. {_GO_ON}") from None
    except Exception:
        if client.status != "running":
            raise TerraprepError(f"The scheduler at {address} is gone. {_GO_ON}") from None
        raise
    finally:
        client.close()


class _Capacity:
    """Counts the cluster's threads, which come and go with its batch jobs."""

    def __init__(self, client: Any) -> None:
        self._client, self._threads, self._next_count = client, -1, 0.0
        self._checked: set[str] = set()

    def __call__(self) -> int:
        if time.monotonic() > self._next_count:
            threads = self._client.nthreads()
            if not threads and self._threads:
                logging.getLogger("terraprep").warning("Waiting for the cluster's workers.")
            self._threads = sum(threads.values())
            self._next_count = time.monotonic() + _COUNT_EVERY_S
            self._require_same_version(threads.keys() - self._checked)
        return max(1, self._threads)

    def _require_same_version(self, workers: set[str]) -> None:
        # Sent as code, not by name, so that it can answer where terraprep is missing.
        def version() -> str:
            from importlib import import_module
            from importlib.util import find_spec

            return import_module("terraprep").__version__ if find_spec("terraprep") else "none"

        found = workers and self._client.run(version, workers=list(workers), on_error="ignore")
        for worker, theirs in (found or {}).items():
            if theirs != __version__:
                raise TerraprepError(
                    f"The worker at {worker} has terraprep {theirs}, and this is {__version__}. "
                    "Start the workers from this same environment."
                )
        self._checked |= workers
