"""Running the same task functions on this machine's cores or on a Dask cluster.

Tasks carry paths and settings. Workers read the recordings themselves, and write to the shared cache.
"""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lumen_rf.errors import LumenError, require_extra
from lumen_rf.parallel import core_share, cores

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 10


def in_processes(task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield results as they finish, from processes that share the cores. It needs no __main__ guard."""
    from joblib import Parallel, delayed

    processes = max(1, min(cores(), len(items)))
    pool = Parallel(processes, return_as="generator_unordered", batch_size=1)
    try:
        yield from pool(delayed(_with_cores)(cores() // processes, task, item) for item in items)
    except BrokenExecutor as error:
        raise LumenError("a process was killed, perhaps for lack of memory. Run again to resume") from error


def on_cluster(
    task: Callable[[Item], Result], items: Sequence[Item], scheduler: str, shared: Path
) -> Iterator[Result]:
    """Yield results as they finish. A lost worker's tasks go to the others, so a task must be safe to repeat.

    Every worker must see the folder `shared` under that very path.
    """
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker, as_completed

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # It logs errors with tracebacks.
    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LumenError(f"{scheduler}: no Dask scheduler answers there ({error})") from error
    with client:
        _check_workers(client, scheduler, shared)
        futures = client.map(partial(_on_worker, task), items, key=task.__name__, pure=False, batch_size=1000)
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
                future.release()
        except KilledWorker as error:
            raise LumenError(
                f"{scheduler}: one task ended every worker that tried it, probably for lack of memory"
            ) from error
        except CancelledError as error:
            raise LumenError(f"{scheduler}: lost the scheduler. Run the command again to resume") from error


def _check_workers(client: "Client", scheduler: str, shared: Path) -> None:
    if not client.nthreads():
        log.info("Waiting for a worker to join %s.", scheduler)
        client.wait_for_workers(1)
    shared.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=shared, prefix=".") as probe:
        sees = client.run(Path.exists, Path(probe.name), on_error="ignore")
    if blind := sorted(worker for worker, found in sees.items() if not found):
        raise LumenError(
            f"the worker {blind[0]} cannot see {shared}. Set LUMEN_RF_CACHE to a folder that every machine "
            "mounts under the same path"
        )


def _on_worker(task: Callable[[Item], Result], item: Item) -> Result:
    from distributed import get_worker

    return _with_cores(get_worker().state.nthreads, task, item)


def _with_cores(count: int, task: Callable[[Item], Result], item: Item) -> Result:
    context = copy_context()
    context.run(core_share.set, count)
    return context.run(task, item)
