import os
import time
from contextlib import closing, suppress

from foldwise.workers.local import KILLS_WORKERS, LocalWorkers
from foldwise.workers.resumable import Resumable, resuming
from foldwise.workers.work import Call


def test_the_cache_serves_only_the_same_fingerprint_and_keeps_only_one(tmp_path):
    def cut_off(workers, mark):
        with suppress(InterruptedError), resuming(workers, tmp_path / "cache", mark) as executor:
            results = executor.run([Call("now", time.time_ns, (), ())])
            raise InterruptedError
        return results

    with closing(LocalWorkers(1, tmp_path / "scratch")) as workers:
        first, same, changed = (cut_off(workers, mark) for mark in "aab")
    assert first == same != changed
    assert [folder.name for folder in (tmp_path / "cache").iterdir()] == ["b"]


def test_a_fit_that_kills_its_worker_costs_only_itself(tmp_path):
    calls = [Call("die", os._exit, (), (1,)), Call("live", abs, (), (-2,))]
    with closing(LocalWorkers(1, tmp_path)) as workers:
        assert Resumable(workers).run(calls) == [KILLS_WORKERS, 2]
