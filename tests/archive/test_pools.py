from concurrent.futures import Future

from hypothesis import given
from hypothesis import strategies as st

from balsas.archive.pools import Pool
from balsas.archive.worker import FileAnalysis, FileJob


class Brittle(Pool):
    """Its worker dies on any task that holds a file of no bytes."""

    death = ChildProcessError

    def submit(self, task):
        future = Future()
        if all(job.stamp[0] for job in task):
            future.set_result([FileAnalysis(job.path, job.stamp) for job in task])
        else:
            future.set_exception(ChildProcessError())
        return future

    def threads(self):
        return 1

    def close(self):
        pass


@given(st.lists(st.sampled_from([0, 1, 1, 1, 3_000_000])), st.integers(0, 200))
def test_each_file_ends_once_and_only_the_culprits_are_blamed(sizes, count):
    jobs = [FileJob(f"absent/{number}", (size, 0)) for number, size in enumerate(sizes)]
    done = [(one.path, bool(one.error)) for one in Brittle().analyse(jobs, count) if one]
    assert sorted(done) == sorted((job.path, not job.stamp[0]) for job in jobs)
