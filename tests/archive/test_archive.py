import csv
import io
import json
import os
import shutil
from pathlib import Path

import pytest

import balsas
from balsas.archive import recordings
from balsas.formats.spreadsheets import as_csv
from balsas.store import search as searching
from balsas.store import voiceprints
from support import CALL, INTERVIEW, STRANGER, run_balsas
from synthetic import voice_of


def names(hits):
    return [Path(hit.path).name for hit in hits]


def counts(result):
    return {key: value for key, value in vars(result).items() if value and isinstance(value, int)}


def test_search_gives_the_ratios_of_compare_and_the_times(archive, calls, tmp_path):
    found = archive.search(INTERVIEW, export=tmp_path / "out")
    assert names(found.hits) == ["jonas.wav", "both.flac"] and found.recordings == 3
    for hit in archive.search(INTERVIEW, top=9).hits:
        if hit != found.hits[1]:  # it holds an excerpt of the interview, which `compare` refuses
            assert hit.llr == pytest.approx(balsas.compare(INTERVIEW, hit.path).llr, abs=1e-3)
    assert found.hits[1].intervals[0][0] > 7 and "leads" in found.note
    assert balsas.compare(CALL, found.written[1]).llr > 3
    assert balsas.inspect(found.written[0]).seconds < 10
    with pytest.raises(balsas.UsageError, match="not empty"):
        archive.search(INTERVIEW, export=tmp_path / "out")


def test_a_second_run_handles_only_what_changed(archive, calls):
    before = archive.path.read_bytes()
    assert counts(archive.index(calls)) == {"unchanged": 3, "passed_over": 1}
    assert archive.path.read_bytes() == before
    (calls / "2026/jonas.wav").rename(calls / "moved.wav")
    shutil.copy(calls / "stranger.ogg", calls / "2026/copy.ogg")
    shutil.copy(INTERVIEW, calls / "2026/both.flac")
    expected = {"indexed": 1, "voices": 1, "known": 2, "moved": 1, "unchanged": 1, "passed_over": 1}
    assert counts(archive.index(calls)) == expected
    assert names(archive.search(CALL).hits) == ["moved.wav", "both.flac"]
    (hit,) = archive.search(STRANGER).hits
    assert len(hit.copies) == 1 and archive.check().voices == 3


def test_a_vanished_file_is_kept_until_it_is_pruned(archive, calls, tmp_path):
    (calls / "2026").rename(tmp_path / "away")
    assert archive.index(calls).missing == 2
    assert [hit.missing for hit in archive.search(INTERVIEW).hits] == [True, True]
    (tmp_path / "away").rename(calls / "2026")
    assert archive.prune() == 0 and archive.index(calls).indexed == 0
    assert not any(file.missing for file in archive.list().files)
    (calls / "2026/jonas.wav").unlink()
    archive.index(calls)
    assert archive.prune() == 1 and names(archive.search(INTERVIEW).hits) == ["both.flac"]
    assert (archive.check().recordings, archive.check().voices) == (2, 3)


def test_an_unreachable_folder_forgets_nothing(archive, calls, tmp_path):
    calls.rename(tmp_path / "unmounted")
    for cause in ("cannot be reached", "is it mounted"):
        with pytest.raises(balsas.InputError, match=cause):
            archive.index(calls)
        calls.mkdir(exist_ok=True)
    (calls / "2026").symlink_to(tmp_path / "nowhere")
    shutil.copy(STRANGER, calls)
    assert [error.code for error in archive.index(calls).refusals] == ["unreadable"]
    assert not any(file.missing for file in archive.list().files)


def test_a_neighbouring_folder_is_not_taken_for_missing(archive, calls):
    (other := calls.with_name("calls-2")).mkdir()
    shutil.copy(CALL, other)
    assert archive.index(other).missing == archive.index(calls).missing == 0


def test_the_commands(network, calls, tmp_path):
    (calls / "broken.wav").write_text("<html>")
    (calls / "2026/jonas.wav").rename(calls / '=SUM(1;2)",\n.wav')
    shutil.copy(STRANGER, os.fsencode(calls) + b"/\xff.ogg")
    os.mkfifo(calls / "pipe.wav")
    (calls / "loop").symlink_to(calls)
    path = calls / "archive"
    first, second = (run_balsas("index", path, calls, "--json") for _ in range(2))
    assert (first.returncode, second.returncode) == (
        3,
        0,
    ) and "broken.wav: not an audio" in first.stderr
    assert json.loads(second.stdout)["unchanged"] == 5
    assert "broken.wav: unusable, not an audio" in run_balsas("archive", "list", path).stdout
    assert run_balsas("index", path, calls, "--retry").returncode == 3
    hits = json.loads(run_balsas("search", path, INTERVIEW, "--top", 3, "--json").stdout)["hits"]
    assert [hit["llr"] > 0 for hit in hits] == [True, True, False]
    done = run_balsas("search", path, INTERVIEW, "--csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["path"] for row in rows] == [
        hit["path"] for hit in hits[:2]
    ] and "leads" in done.stderr


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2", "@A1", "\t=1", " =1"])
def test_a_formula_stays_text(text):
    assert as_csv(["name", "llr"], [(text, -1.5)]).splitlines()[1] == f'"\'{text}",-1.5'


def test_a_gallerys_speakers_and_recurring_voices(archive, tmp_path):
    gallery = balsas.Gallery(tmp_path / "g")
    gallery.enroll("Jonas", INTERVIEW)
    assert names(archive.search(gallery=gallery.path, speaker="Jonas").hits) == [
        "jonas.wav",
        "both.flac",
    ]
    (found,) = archive.speakers(gallery, false_alarm=0.1).speakers
    assert (found.name, len(found.hits)) == ("Jonas", 2)
    groups = [
        [sorted(names(one.hits)) for one in archive.recurring(gallery=g).speakers]
        for g in (None, gallery)
    ]
    assert sorted(groups[0]) == [["both.flac", "jonas.wav"], ["both.flac", "stranger.ogg"]]
    assert groups[1] == [["both.flac", "stranger.ogg"]]
    other = balsas.Gallery(tmp_path / "vq", method="vq")
    other.enroll("Jonas", INTERVIEW)
    with pytest.raises(balsas.UsageError, match="reenroll"):
        archive.speakers(other)
    with pytest.raises(balsas.UnavailableError, match="not a Balsas gallery"):
        balsas.Gallery(archive.path).list()


@pytest.mark.parametrize("name", ["gmm-ubm", "group-delay"])
def test_other_methods_index_too(calls, tmp_path, name):
    archive = balsas.Archive(tmp_path / "a", method=name, threads=1)
    archive.index(calls)
    assert names(archive.search(STRANGER, top=1).hits) == ["stranger.ogg"]


def test_the_index_finds_every_recording_of_a_frequent_voice(archive, monkeypatch):
    for module in (voiceprints, searching):
        monkeypatch.setattr(module, "SMALL", 100)
    system, speakers = archive.system, [*range(1, 900), *[0] * 400]
    with archive.database.writing() as transaction:
        made = [
            system.enrol(voice_of(system, speaker, 100 + n)) for n, speaker in enumerate(speakers)
        ]
        for key in archive.voiceprints.add(transaction, made):
            content = recordings.add_content(transaction, str(key), 0, 10, None, None)
            recordings.put_file(transaction, f"/{key}", (0, 0), content)
            recordings.add_voice(
                transaction, key, content, recordings.DiarizedSpeaker("", 0, 9, [])
            )
        archive.voiceprints.tend(transaction)
    query = system.prepare(voice_of(system, 0))
    found, best = archive.find(query, None), archive.find(query, 5)
    assert found.search == "index" and sum(hit.llr > 3 for hit in found.hits) == 400
    assert best.hits[0] == found.hits[0]


def test_a_copy_that_vanishes_is_missing_and_one_that_moves_is_not(archive, calls, tmp_path):
    shutil.copy(CALL, calls / "copy.wav")
    archive.index(calls)
    (calls / "copy.wav").unlink()
    assert archive.index(calls).missing == 1
    (other := tmp_path / "other").mkdir()
    (calls / "stranger.ogg").rename(other / "stranger.ogg")
    assert archive.index(other).moved == 1
    assert archive.search(STRANGER).hits[0].path == str(other / "stranger.ogg")
    calls.rename(tmp_path / "unmounted")
    with pytest.raises(balsas.InputError, match="cannot be reached"):
        archive.prune()


def test_each_unusable_file_is_reported_and_retried_in_its_own_folder(archive, calls, tmp_path):
    (other := tmp_path / "other").mkdir()
    for folder in (other, calls):
        (folder / "empty.wav").touch()
        assert archive.index(folder).unusable == 1
    assert archive.index(calls, retry=True).unusable == 1
    assert sum(bool(file.error) for file in archive.list().files) == 2
