import shutil
import threading
import time

import numpy as np
import pytest

import balsas
from balsas.comparison import list_scorer as workflow
from balsas.core.cancellation import checkpoint
from balsas.core.parallel import map_in_order
from support import CALL, INTERVIEW, STRANGER

PAIRS = [(known, probe) for known in (INTERVIEW, STRANGER) for probe in (CALL, STRANGER, INTERVIEW)]


def test_a_score_ignores_order_company_and_threads(method):
    def values(pairs, threads):
        return balsas.score(pairs, method=method, threads=threads).values.tolist()

    together = values(PAIRS, 1)
    assert values(PAIRS[::-1], 3) == together[::-1]
    assert [values([pair], 2)[0] for pair in PAIRS[::2]] == together[::2]


def test_exact_scores_are_those_of_compare(method):
    expected = [balsas.compare(*pair, method=method).llr for pair in PAIRS[:4:3]]
    assert balsas.score(PAIRS[:4:3], method=method, exact=True).values.tolist() == expected
    assert balsas.score(PAIRS[:4:3], method=method).values == pytest.approx(expected, abs=0.5)


def test_each_file_is_analysed_once(monkeypatch):
    seen, survey = [], workflow.read_recording
    monkeypatch.setattr(
        workflow, "read_recording", lambda *args: seen.append(args[0].name) or survey(*args)
    )
    balsas.score(PAIRS, method="gmm-ubm")
    assert sorted(seen) == sorted(map(str, (INTERVIEW, CALL, STRANGER)))


def test_namesakes_stay_distinct_and_nothing_is_written_beside_them(accurate, tmp_path):
    for folder, path in zip("abc", (INTERVIEW, CALL, STRANGER), strict=True):
        (tmp_path / folder).mkdir()
        shutil.copy(path, tmp_path / folder / "x.wav")
    (tmp_path / "trials").write_text("a/x.wav b/x.wav\na/x.wav c\\x.wav\na/x.wav d/x.wav\n")
    before = sorted(tmp_path.rglob("*"))
    result = balsas.score(tmp_path / "trials", method=accurate)
    assert result.values[1] < 0 < result.values[0] and np.isnan(result.values[2])
    assert [refusal.code for refusal in result.refusals] == ["not_found"]
    assert sorted(tmp_path.rglob("*")) == before


def test_an_abandoned_job_stops_at_its_next_checkpoint():
    started = threading.Event()

    def job(number):
        if number == 0:
            started.wait(30)
            raise KeyboardInterrupt
        started.set()
        for _ in range(30_000):
            checkpoint()
            time.sleep(0.001)
        finished.append(number)

    finished = []
    with pytest.raises(KeyboardInterrupt):
        list(map_in_order(job, range(2), 2))
    assert finished == []
