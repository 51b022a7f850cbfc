import os
import signal
import subprocess
import sys

import joblib
import psutil
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.parallel import parallel_map, threaded_map, usable_cores

pytestmark = pytest.mark.slow


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(("limit", "cores"), [("1", 1), ("1,4", 1), ("64", 2), ("0", 2), ("many", 2)])
def test_omp_num_threads_can_only_lower_the_number_of_cores(two_cores, monkeypatch, limit, cores):
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert usable_cores() == cores


def test_few_items_stay_in_this_process(two_cores):
    assert list(parallel_map(lambda _: os.getpid(), "abc", minimum=4)) == [os.getpid()] * 3


def test_many_items_go_to_workers_and_come_back_in_order(two_cores):
    squares, processes = zip(
        *parallel_map(lambda n: (n * n, os.getpid()), range(500), minimum=2), strict=True
    )
    assert list(squares) == [n * n for n in range(500)]
    assert os.getpid() not in processes


def test_a_workers_error_keeps_its_message(two_cores):
    def refuse(name):
        raise PerDucerError(f"{name}: no such language.")

    with pytest.raises(PerDucerError, match=r"^xx: no such language\.$"):
        list(parallel_map(refuse, ["xx", "xx"], minimum=2))


def test_a_dead_worker_is_reported_with_a_fix(two_cores):
    with pytest.raises(PerDucerError, match="OMP_NUM_THREADS"):
        list(parallel_map(os._exit, [1, 1], minimum=2))


UNGUARDED_SCRIPT = """
import joblib, os, time
from perducer_core.core.parallel import parallel_map

joblib.cpu_count = lambda: 2
list(parallel_map(lambda _: (os.write(1, b"%d\\n" % os.getpid()), time.sleep(600)), [0, 1], minimum=2))
"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_their_parent(two_cores, tmp_path, ending):
    script = tmp_path / "script.py"
    script.write_text(UNGUARDED_SCRIPT)
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.send_signal(ending)
        parent.communicate(timeout=60)  # The pipe closes only when every worker has let go of it.
    _, alive = psutil.wait_procs(workers, timeout=1)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def test_heavy_work_stays_here_if_memory_is_short(two_cores, monkeypatch):
    room_for_one = psutil.virtual_memory()._replace(available=3 * psutil.Process().memory_info().rss)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: room_for_one)
    assert set(parallel_map(lambda _: os.getpid(), range(9), minimum=2, heavy=True)) == {os.getpid()}


def test_threads_keep_the_order_and_read_only_a_little_ahead(two_cores):
    numbers = iter(range(100))
    squares = threaded_map(lambda n: n * n, numbers)
    assert next(squares) == 0
    assert next(numbers) == 3
    assert list(squares) == [n * n for n in range(1, 100) if n != 3]
