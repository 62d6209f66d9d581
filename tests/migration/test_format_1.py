"""Stored data of format 1. The fixtures were written by that release, and never change."""

import shutil
import signal
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import balsas
from balsas.core.method import Compute
from balsas.gallery import speakers
from balsas.gallery.takes import voiceprint_of
from balsas.metrics.detection import cllr
from balsas.pipeline.systems import open_system
from support import CALL, INTERVIEW, KNOWN, ROOT, STRANGER, run_balsas, run_python

FIXTURES = ROOT / "tests/fixtures"
PEOPLE = [("Jonas", {"site": "Šiauliai"}, ["interview.ogg"]), ("Олена", {}, ["stranger.ogg"])]


@pytest.fixture
def old(tmp_path):
    return lambda name: shutil.copy(FIXTURES / name, tmp_path)


def people_in(listing):
    return [(one.name, one.metadata, [t.path for t in one.takes]) for one in listing.speakers]


def format_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_old_names_are_found_whatever_their_case_and_accents(old):
    with closing(sqlite3.connect(path := old("gallery-1.db"))) as connection, connection:
        connection.execute("UPDATE speakers SET name = 'Žygis', folded = 'žygis' WHERE id = 1")
    assert [one.name for one in balsas.Gallery(path).list(find="ZYG").speakers] == ["Žygis"]


def test_a_neural_gallery_moves_to_the_new_back_end_and_says_so_once(network, old):
    gallery = balsas.Gallery(old("gallery-1.db"), exact=True)
    found = gallery.identify(CALL)
    assert found.speaker == "Jonas" and "upgraded from format 1" in found.warnings[0]
    assert gallery.identify(CALL).warnings == [] and format_of(gallery.path) == 2
    assert people_in(gallery.list()) == PEOPLE
    assert gallery.list().system == balsas.compare(INTERVIEW, CALL).system
    assert gallery.identify(CALL, search="tree").speaker == "Jonas"
    assert gallery.verify("Jonas", CALL).accepted and gallery.enroll("Jonas", CALL).takes == 2


def test_a_moved_voiceprint_is_the_one_that_its_takes_give(network, old):
    gallery = balsas.Gallery(old("gallery-1.db"), exact=True)
    system = gallery.system
    with gallery.database.reading() as transaction:
        speaker = speakers.named(transaction, "Jonas")
        moved = gallery.voiceprints.one(transaction, speaker.voiceprint)
        fresh = voiceprint_of(system, speakers.takes_of(transaction, speaker))
    assert system.route_of(moved) @ system.route_of(fresh) > 0.9999


def test_check_names_the_takes_that_need_enrolling_again(network, old):
    gallery = balsas.Gallery(old("gallery-1.db"), exact=True)
    assert "'Jonas', 'Олена'" in "".join(gallery.check().warnings)
    assert "gallery reenroll" in gallery.check().warnings[-1]
    gallery.remove("Jonas")
    gallery.enroll("Jonas", INTERVIEW)
    assert "Jonas" not in gallery.check().warnings[-1]


def test_the_upgrade_needs_no_network_and_is_told_on_standard_error(old):
    done = run_balsas("gallery", "list", old("gallery-1.db"))
    assert done.returncode == 0 and "Jonas" in done.stdout
    assert "upgraded from format 1" in done.stderr


def test_a_kill_during_the_upgrade_leaves_the_old_gallery_whole(old):
    script = """
import os, sys, balsas, balsas.pipeline.stores as stores
upgrade = stores.upgrade_store
def fatal(database, transaction):
    transaction.execute("PRAGMA cache_size = 1")  # so that its pages reach the file
    upgrade(database, transaction)
    os.kill(os.getpid(), 9)
stores.upgrade_store = fatal
balsas.Gallery(sys.argv[1]).list()
"""
    path = old("gallery-1.db")
    assert run_python("-c", script, path).returncode == -signal.SIGKILL
    assert format_of(path) == 1
    assert people_in(balsas.Gallery(path).list()) == PEOPLE and balsas.Gallery(path).check().ok


def test_a_read_only_gallery_is_read_through_a_copy(network, old, monkeypatch):
    path, connect = old("gallery-1.db"), sqlite3.connect

    def read_only(name, **options):
        is_original = str(name).endswith(f"{path}?mode=rw")
        return connect(name.replace("mode=rw", "mode=ro") if is_original else name, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    gallery = balsas.Gallery(path, exact=True)
    found = gallery.identify(CALL)
    assert found.speaker == "Jonas" and "temporary copy" in found.warnings[-1]
    with pytest.raises(balsas.UnavailableError, match="cannot be written"):
        gallery.remove("Jonas")
    assert format_of(path) == 1


def test_an_export_is_imported_into_a_new_or_an_upgraded_gallery(network, old, tmp_path):
    gallery = balsas.Gallery(tmp_path / "new", exact=True)
    done = gallery.import_from(FIXTURES / "export-1.jsonl")
    assert done.speakers == 2 and "format 1" in done.warnings[0]
    assert people_in(gallery.list()) == PEOPLE and gallery.identify(CALL).speaker == "Jonas"
    assert balsas.Gallery(old("gallery-1.db")).import_from(FIXTURES / "export-1.jsonl").takes == 0


def test_an_archive_opens_whole_and_still_goes_with_its_gallery(network, old):
    archive = balsas.Archive(old("archive-1.db"))
    assert [(file.path, file.voices) for file in archive.list().files] == [
        ("/calls/broken.wav", 0),
        ("/calls/interview.ogg", 1),
        ("/calls/stranger.ogg", 1),
    ]
    first, second = archive.search(CALL, top=2).hits
    assert first.path == "/calls/interview.ogg" and second.llr < 0 < first.llr
    found = archive.search(gallery=old("gallery-1.db"), speaker="Олена")
    assert [hit.path for hit in found.hits] == ["/calls/stranger.ogg"]
    assert "2 of its recordings" in archive.check().warnings[-1]


def test_index_refreshes_the_recordings_that_it_reaches(network, old, tmp_path):
    path, calls = old("archive-1.db"), tmp_path / "calls"
    calls.mkdir()
    shutil.copy(INTERVIEW, calls)
    status = (calls / INTERVIEW.name).stat()
    with closing(sqlite3.connect(path)) as connection, connection:  # as if it had been made here
        move = "UPDATE files SET folder = ?, changed = ? WHERE name = ?"
        connection.execute(move, (bytes(calls), status.st_mtime_ns, INTERVIEW.name.encode()))
    archive = balsas.Archive(path, exact=True)
    assert (archive.index(calls).indexed, archive.index(calls).unchanged) == (1, 1)
    checked = archive.check()
    assert (checked.recordings, checked.voices) == (2, 2) and "1 of its" in checked.warnings[-1]
    (hit,) = archive.search(CALL).hits
    assert hit.score == pytest.approx(balsas.compare(INTERVIEW, CALL).score, abs=0.05)
    assert archive.search(STRANGER).hits[0].path == "/calls/stranger.ogg"


def test_a_trained_system_keeps_its_cllr(material):
    files = sorted((material / "people").glob("*.opus"))
    pairs = [(known, probe) for known in files[::2] for probe in files[1::2]]
    llrs = balsas.score(pairs, system=FIXTURES / "system-1.npz").values.reshape(21, 21)
    same = np.eye(21, dtype=bool)
    assert cllr(llrs[same], llrs[~same]) == pytest.approx(0.171, abs=0.05)  # as it was


def test_a_gallery_keeps_its_trained_system(material, old):
    system = FIXTURES / "system-1.npz"
    gallery = balsas.Gallery(old("gallery-trained-1.db"), system=system)
    found = gallery.identify(material / "call.wav")
    assert "keeps its own system" in found.warnings[0]
    assert [one.name for one in found.candidates] == ["Known", "Stranger"]
    assert found.candidates[0].score > 0 > found.candidates[1].score
    assert gallery.list().system == open_system(None, system, None, Compute()).fingerprint
    assert gallery.enroll("Known", material / KNOWN, force=True).takes >= 1 and gallery.check().ok


@pytest.fixture
def case(material, network, shared, tmp_path):
    folder = shutil.copytree(FIXTURES / "case-1", tmp_path / "case-1")
    shutil.copy(network, folder / "network.onnx")
    shutil.copytree(material / "people", tmp_path / "people")
    for name in ("people/manA-interview.opus", "calls/manA+manB.flac"):
        shutil.copy(shared / "faults" / name, tmp_path)
    return folder


def test_a_case_verifies_and_names_the_release_that_repeats_it(case):
    before = {file: file.read_bytes() for file in case.rglob("*.json")}
    found = balsas.verify_case(case)
    assert found.verified and "0.1.0 (commit efafab9)" in found.warnings[0]
    assert before == {file: file.read_bytes() for file in case.rglob("*.json")}


def test_a_changed_number_in_an_old_case_is_found(case):
    text = (case / "result.json").read_text()
    (case / "result.json").write_text(text.replace('"llr": ', '"llr": -'))
    assert {one.part for one in balsas.verify_case(case).differences} == {"number", "output"}
