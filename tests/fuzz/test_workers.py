from contextlib import closing

from fuzz import workers as workers_module
from fuzz.workers import Workers


def test_only_a_swollen_worker_is_replaced(monkeypatch):
    monkeypatch.setattr(workers_module, "_SETTLED_SECONDS", 0)

    def answer(task):
        workers.submit(task)
        return workers.collect(None)[0][1]

    with closing(Workers(1, "tests.oracles.test_child:serve")) as workers:
        first = answer("os.getpid()")
        assert answer("os.getpid()") == first
        # Linux starts a child's peak at its parent's, which may be large under pytest.
        swell = "len(b'x' * 1200 * resource.getrusage(0).ru_maxrss) and os.getpid()"
        assert answer(swell) == first
        assert answer("os.getpid()") != first
