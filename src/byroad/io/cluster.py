"""Run joblib's work on a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager

from joblib import parallel_config

from byroad.support.errors import ByroadError

_PATIENCE = 10  # seconds to wait for the scheduler, and again for its first worker


@contextmanager
def on_cluster(address: str | None, shared: Sequence[object] = ()) -> Iterator[None]:
    """Send the `joblib.Parallel` calls made within to a Dask scheduler; with no address, change nothing.

    Each object in `shared` goes to each worker once, however many tasks have it as an argument.
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
    except ImportError as error:
        raise ByroadError("--scheduler needs Dask. In a clone of byroad, run: pip install '.[dask]'") from error
    try:
        client = Client(address, timeout=_PATIENCE)
    except (OSError, ValueError) as error:
        raise ByroadError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` prints."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            raise ByroadError(f"The scheduler has no workers. Start some with: dask worker {address}") from error
        try:
            with parallel_config("dask", client=client, scatter=list(shared), n_jobs=-1):
                yield
        except (KilledWorker, CommClosedError, CancelledError) as error:
            raise ByroadError(
                "The cluster lost a worker or its scheduler. Workers may have run out of memory: see their logs."
            ) from error
