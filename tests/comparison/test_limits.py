"""Each limit that the manual states, just past it. Decoding and the server have their own."""

import io

import numpy as np
import pytest

import balsas
from balsas.audio import source
from balsas.store import search
from support import CALL
from synthetic import fill


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def case_with(folder, exhibits):
    text = f"title = 'a'\nknown = {['a'] * exhibits}\nquestioned = 'b'\npopulation = 'c'"
    (folder / "case.toml").write_text(text)
    return balsas.run_case(folder / "case.toml", folder / "out")


PAST = {
    "64 GiB": lambda folder: balsas.inspect(sparse(folder / "a", 64 * 2**30 + 1)),
    "2,048 MiB": lambda folder: balsas.score(sparse(folder / "a", 2**31 + 1)),
    "256 MiB": lambda folder: balsas.compare(
        CALL, CALL, known_labels=sparse(folder / "a", 2**28 + 1)
    ),
    "768000 Hz": lambda _: balsas.inspect((np.zeros(99), 768_001)),
    "1 to 100": lambda _: balsas.diarize(CALL, speakers=101),
    "400 characters": lambda _: balsas.compare(CALL, CALL, text="a" * 401),
    "200 characters": lambda folder: balsas.Gallery(folder / "g").enroll("a" * 201, CALL),
    "65536": lambda folder: balsas.Gallery(folder / "g").enroll(
        "a", CALL, metadata={"a": "b" * 65_536}
    ),
    "10,000": lambda folder: balsas.Gallery(folder / "g").identify(CALL, top=10_001),
    "at most 50": lambda folder: case_with(folder, 51),
}


@pytest.mark.parametrize("limit", PAST)
def test_the_refusal_names_the_limit(limit, tmp_path):
    with pytest.raises(balsas.BalsasError, match=limit):
        PAST[limit](tmp_path)


def test_a_stream(monkeypatch):
    monkeypatch.setattr(source, "MAX_MEMORY_BYTES", 1000)
    with pytest.raises(balsas.InputError, match="streams are limited"):
        balsas.inspect(io.BytesIO(bytes(1001)))


def test_the_published_decisions(network, tmp_path, monkeypatch):
    gallery = fill(balsas.Gallery(tmp_path / "g", exact=True), range(1001))
    monkeypatch.setattr(search, "MOST_SPEAKERS", 1000)
    assert gallery.identify(CALL).search == "index"
    for options in (
        {"closed_set": True},
        {"svm": "tree"},
        {"search": "tree-svm"},
        {"search": "tree"},
    ):
        with pytest.raises(balsas.UsageError, match="at most 1,000"):
            gallery.identify(CALL, **options)
