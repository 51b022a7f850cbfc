"""Running a stage as several processes, through torch.distributed's standard launcher."""

import logging
import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from perducer_core.core import ranks
from perducer_core.core.errors import PerDucerError
from perducer_core.core.parallel import usable_cores
from perducer_core.core.settings import DistributedSettings

# A process that dies is noticed at once. This bounds only the wait for a slow one, or a silent machine.
_PATIENCE = timedelta(hours=2)
# Nothing gives notice of a process that fails on another machine before it joins.
_TIME_TO_START = timedelta(minutes=5)
LAUNCHER, _STORE = "PERDUCER_LAUNCHER_PID", "PERDUCER_STORE_FILE"
_LOST = "lost contact with another process. Run the stage again: finished work is kept."


def is_rank() -> bool:
    """Whether the launcher started this process, be it for `launch` or for a user who ran torchrun."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def launch(layout: DistributedSettings) -> None:
    """Run this process's own command again under torchrun, as the first machine, and wait for it."""
    os.environ[LAUNCHER] = str(os.getpid())
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, usable_cores() // layout.processes)))
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "FATAL")
    logging.disable()  # The launcher logs a page about a failure that the failed process has explained.

    from torch.distributed import DistError
    from torch.distributed import run as torchrun
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    try:
        with TemporaryDirectory() as folder:
            options = [f"--nnodes={layout.machines}", f"--nproc-per-node={layout.processes}"]
            options += _meeting_here(folder) if layout.machines == 1 else _meeting_at(layout, options)
            torchrun.run(torchrun.parse_args([*options, "--no-python", sys.executable, *sys.orig_argv[1:]]))
    except SignalException as stop:
        sys.exit(128 + stop.sigval)
    except ChildFailedError as error:
        for rank, failure in error.failures.items():
            if failure.exitcode < 0 and failure.exitcode != -signal.SIGTERM:  # The launcher's own signal.
                raise PerDucerError(
                    f"process {rank} was ended by {failure.signal_name()}. If memory ran out, lower "
                    "distributed.processes. Run the stage again: finished work is kept."
                ) from error
        sys.exit(1)
    except DistError as error:
        raise PerDucerError(
            f"the processes could not meet ({str(error).splitlines()[0]}). distributed.address must be this "
            "machine's, with a free port that the others can reach; see docs/operations.md."
        ) from error


def _meeting_here(folder: str) -> list[str]:
    """Through files, since torch's TCP store listens on every interface, whatever address it is given."""
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    os.environ.update({"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1", _STORE: f"{folder}/ranks"})
    through_file = [
        "--rdzv-backend=c10d",
        "--rdzv-conf=store_type=file",
        f"--rdzv-endpoint={folder}/launcher",
    ]
    return [*through_file, "--local-addr=127.0.0.1"]


def _meeting_at(layout: DistributedSettings, sizes: list[str]) -> list[str]:
    host, _, port = (layout.address or "").rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise PerDucerError(
            f"params.yaml: distributed.address is {layout.address!r}. Several machines need this one's "
            "HOST:PORT, at which to meet."
        )
    # Fixed ranks, because the machine that runs DVC must be the one that writes the outputs.
    options = [f"--master-addr={host}", f"--master-port={port}"]
    for machine in range(1, layout.machines):
        command = shlex.join(["torchrun", *sizes, *options, f"--node-rank={machine}", *sys.orig_argv[1:]])
        print(f"Waiting for machine {machine} to run: {command}", file=sys.stderr)
    return [*options, "--node-rank=0"]


@contextmanager
def process_group() -> Iterator[None]:
    """Work with the other ranks. Only the first prints, and a failure is told once on each machine."""
    import torch.distributed as dist

    rank, processes = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if _STORE in os.environ:
        store: dist.Store = dist.FileStore(os.environ[_STORE], -1)
        store.set_timeout(_PATIENCE)
    else:
        store, *_ = next(dist.rendezvous("env://", timeout=_PATIENCE))
    try:
        backend = _backend()
        store.set(f"perducer/here/{rank}", "")
        store.wait([f"perducer/here/{other}" for other in range(processes)], _TIME_TO_START)
        dist.init_process_group(backend, store=store, rank=rank, world_size=processes, timeout=_PATIENCE)
        with (
            Path(os.devnull).open("w", encoding="utf-8") as nowhere,
            redirect_stdout(nowhere if rank else sys.stdout),
            redirect_stderr(nowhere if rank else sys.stderr),
        ):
            yield
        ranks.gather(b"")  # No machine reports success before the outputs are written.
    except Exception as error:
        lost = isinstance(error, dist.DistError) or (isinstance(error, RuntimeError) and "gloo" in str(error))
        cause = _first_failure(store, _LOST if lost else f"process {rank} failed: {error}")
        if cause is None:
            sys.exit(1)
        if lost:
            raise PerDucerError(cause) from error
        raise
    finally:
        if dist.is_initialized():  # Otherwise its threads can abort the process as it exits.
            dist.destroy_process_group()


def _backend() -> str:
    import torch

    if not torch.cuda.is_available():
        return "gloo"
    processes, gpus = int(os.environ["LOCAL_WORLD_SIZE"]), torch.cuda.device_count()
    if processes > gpus:
        raise PerDucerError(
            f"{processes} processes need a GPU each, and this machine has {gpus}. Lower "
            "distributed.processes, or set CUDA_VISIBLE_DEVICES to an empty string to stay on the CPU."
        )
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    return "cpu:gloo,cuda:nccl"


def _first_failure(store: Any, own: str) -> str | None:
    """What went wrong first in any process, or None if another on this machine is already telling it."""
    with suppress(RuntimeError):  # The store goes when the first machine's launcher does.
        first: bytes = store.compare_set("perducer/failure", "", own)
        return first.decode() if store.add(f"perducer/told/{os.environ['GROUP_RANK']}", 1) == 1 else None
    return own
