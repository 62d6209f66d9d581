import sqlite3
from contextlib import closing

import numpy as np
import pytest

import balsas
from balsas.formats.blobs import to_blob
from balsas.learn.grouping import part_into
from balsas.store import search as searching
from balsas.store import voiceprints
from balsas.store.database import Database, Kind
from balsas.store.vault import Vault
from balsas.store.vector_index import SCHEMA, VectorIndex
from synthetic import enrol, fill, search, voice_of

WAYS = {"neural": "index", "gmm-ubm": "tree"}


@pytest.fixture(params=WAYS)
def large(request, network, tmp_path, monkeypatch):
    for module in (voiceprints, searching):
        monkeypatch.setattr(module, "SMALL", 100)
    return fill(balsas.Gallery(tmp_path / "g", method=request.param, exact=True), range(150))


def sql(gallery, script):
    with closing(sqlite3.connect(gallery.path)) as connection:
        connection.executescript(script)


def test_a_shortlist_gives_the_exact_answer(large):
    way = WAYS[large.list().method]
    for speaker in range(0, 150, 5):
        assert search(large, speaker) == (*search(large, speaker, "exhaustive")[:2], way, [])


def test_changes_by_another_process_are_seen_without_a_rebuild(large, monkeypatch):
    search(large, 0)
    monkeypatch.setattr(voiceprints.Voiceprints, "rebuild", None)
    other = balsas.Gallery(large.path, exact=True)
    enrol(other, 777)
    other.remove("s3")
    assert search(large, 777)[0] == "s777" and search(large, 3)[0] != "s3"
    assert large.check().warnings == []


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM indexes",
        "DELETE FROM index_blocks WHERE block = 0; DELETE FROM tree_nodes WHERE voiceprint = 8",
        "UPDATE index_arrays SET data = zeroblob(99); UPDATE tree_arrays SET data = zeroblob(99)",
        "UPDATE voiceprints SET arrays = arrays",
    ],
)
def test_a_missing_stale_or_damaged_index_is_rebuilt_aloud(large, harm):
    expected = search(large, 7)[:3]
    sql(large, harm)
    reopened = balsas.Gallery(large.path, exact=True)
    *found, (warning,) = search(reopened, 7)
    assert tuple(found) == expected and "built anew" in warning and reopened.check().warnings == []


def test_removal_leaves_no_trace(large):
    large.finder.run("tree", lambda view: None)
    system = large.system
    voice = voice_of(system, 42)
    vectors = [own["vector"] for own in voice.bands.values()]
    traces = [v[10:16].tobytes() for v in (*vectors, system.route_of(system.enrol(voice)))]
    assert all(trace in large.path.read_bytes() for trace in traces)
    large.remove("s42")
    content = large.path.read_bytes()
    assert not any(trace in content for trace in traces) and b"<42/0>" not in content
    with large.database.reading() as transaction:
        assert 43 not in large.voiceprints.tree.keys(transaction)
        assert 43 not in VectorIndex().keys(transaction)


def test_erased_rows_survive_nowhere_after_much_churn(tmp_path):
    """Plain rows under SQLite's secure_delete fail this."""
    vault, rng, live, erased = Vault("rows"), np.random.default_rng(0), {}, []
    database = Database(tmp_path / "v", Kind("store", 1, 1, vault.schema), upgrade=None)
    database.create(lambda transaction: None)
    with database.writing() as transaction:
        for _ in range(30_000):
            if live and rng.random() < 0.45:
                key = rng.choice(list(live)).item()
                vault.erase(transaction, key)
                erased.append(live.pop(key))
            else:
                mark = rng.integers(2**40, 2**63)
                live[
                    vault.put(transaction, to_blob({"x": np.full(rng.integers(90, 170), mark)}))
                ] = mark
    content = database.path.read_bytes() + bytes(8)
    words = np.concatenate([np.frombuffer(content[i : i - 8], np.int64) for i in range(8)])
    assert not np.isin(erased, words).any() and np.isin([*live.values()], words).all()


def test_the_tree_grows_by_insertion_and_reorganises_after_a_fifth(gallery):
    fill(gallery, range(50)).reorganize()

    def growth():
        with gallery.database.reading() as transaction:
            return transaction.execute("SELECT built, added FROM tree_growth").fetchone()

    for speaker in range(50, 60):
        enrol(gallery, speaker)
    assert growth() == (50, 10) and search(gallery, 55, "tree")[0] == "s55"
    enrol(gallery, 60)
    assert growth() == (61, 0)
    for speaker in range(60):
        gallery.remove(f"s{speaker}")
        assert gallery.check().warnings == []
    assert gallery.tree().nested() == ["s60"]


def test_copies_of_one_voice_make_a_shallow_tree():
    for count in (6, 1500):
        groups = part_into(np.ones((count, 4), np.float32), 5)
        assert (
            sorted(np.concatenate(groups)) == [*range(count)] and max(map(len, groups)) < count / 2
        )


def test_a_damaged_index_does_not_block_a_removal(large):
    sql(large, "DELETE FROM tree_arrays; DELETE FROM index_arrays")
    large.remove("s1")
    assert search(large, 7)[0] == "s7"


def test_the_codebook_is_fitted_again_as_the_store_grows_or_drifts():
    def vectors(count, first_axis):
        found = np.zeros((count, 24), np.float32)
        found[:, first_axis : first_axis + 12] = rng.standard_normal((count, 12))
        return np.arange(count) + next(starts), found

    rng, starts, index = np.random.default_rng(0), iter(range(0, 99_999, 9999)), VectorIndex()
    for additions in ([vectors(900, 0), vectors(100, 0)], [vectors(50, 0), vectors(50, 12)]):
        with closing(sqlite3.connect(":memory:")) as transaction:
            transaction.executescript(SCHEMA)
            index.build(transaction, [vectors(1000, 0)].__iter__)
            due = [index.add(transaction, one) or index.is_due(transaction) for one in additions]
        assert due == [False, True]
