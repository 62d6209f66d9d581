"""The job queues, and what of a case is on the disk when."""

import shutil
import threading
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balsas.server.errors import RefusalError
from balsas.server.jobs import Jobs
from balsas.server.keys import Key
from balsas.server.limits import Limits
from balsas.server.marks import parse_marks

ONE, OTHER = Key("one", ("search",)), Key("other", ("search",))


def write(folder):
    (folder / "exhibit").write_text("speech")


def finish(job):
    return SimpleNamespace(to_dict=lambda: {"heard": (job.inputs / "exhibit").read_text()})


def run_on(job):
    while True:
        job.progress("Running", 0, 0)
        time.sleep(0.005)


def ended(jobs, id):
    jobs.get(ONE, id).future.result()
    return jobs.get(ONE, id).status


def test_a_case_outlasts_its_server_until_it_expires(tmp_path):
    with closing(Jobs(tmp_path, Limits(), run_on)) as jobs:
        id = jobs.start_case(ONE, "Title", write).id
        with closing(Jobs(tmp_path, Limits(), finish)) as beside:
            assert beside.visible_to(ONE) == []
    with closing(Jobs(tmp_path, Limits(case_days=1 / 86_400), finish)) as jobs:
        assert ended(jobs, id).result == {"heard": "speech"}
        assert not [*tmp_path.rglob("exhibit")]
    with closing(Jobs(tmp_path, Limits(), run_on)) as jobs:
        assert jobs.get(ONE, id).status.result and not jobs.visible_to(OTHER)
        time.sleep(1)
        jobs.sweep()
        assert not jobs.visible_to(ONE) and not [*tmp_path.iterdir()]


def test_a_case_that_keeps_killing_the_server_is_given_up(tmp_path):
    def crash(job):  # what a kill leaves is the folder as it is now
        shutil.copytree(job.folder, tmp_path / str(job.attempts) / job.status.id)
        return finish(job)

    with closing(Jobs(tmp_path / "0", Limits(), crash)) as jobs:
        id = ended(jobs, jobs.start_case(ONE, "", write).id).id
    for attempts in "123":
        with closing(Jobs(tmp_path / attempts, Limits(), crash)) as jobs:
            assert ended(jobs, id).state == ("failed" if attempts == "3" else "done")


def test_a_key_with_no_job_may_start_one(tmp_path):
    def start(key):
        jobs.start(key, "", "", lambda _: release.wait() and key, ExitStack())

    release = threading.Event()
    with closing(jobs := Jobs(tmp_path, Limits(jobs=1), run_on)):
        try:
            jobs.start_case(ONE, "", write)
            start(ONE)
            with pytest.raises(RefusalError):
                start(ONE)
            start(OTHER)
        finally:
            release.set()


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 10**4)), min_size=1))
def test_marks_are_read_as_written(spans):
    marks = [(start / 100, (start + length) / 100) for start, length in spans]
    assert parse_marks(", ".join(f"{start}-{end}" for start, end in marks)) == marks


@given(st.text("0123456789.,- e\t"))
def test_any_marks_are_read_or_refused(text):
    try:
        assert all(0 <= start < end for start, end in parse_marks(text))
    except RefusalError as error:
        assert error.status == 422
