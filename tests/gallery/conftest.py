from collections import defaultdict

import pytest

import balsas
from balsas.formats.population import read_population
from support import INTERVIEW, STRANGER


@pytest.fixture
def gallery(network, tmp_path):
    return balsas.Gallery(tmp_path / "voices.db", exact=True)


@pytest.fixture
def pair(gallery):
    gallery.enroll("Jonas", INTERVIEW, metadata={"site": "Šiauliai"})
    gallery.enroll("Олена", STRANGER)
    return gallery


@pytest.fixture(scope="session")
def people(shared):
    """For eight real speakers, the longest clip of each of two sessions."""
    sessions = defaultdict(dict)
    for one in sorted(read_population(shared / "speech/eval"), key=lambda u: u.path.stat().st_size):
        sessions[one.speaker][one.session] = one.path
    returning = [name for name in sorted(sessions) if len(sessions[name]) > 1]
    return {name: sorted(sessions[name].values())[:2] for name in returning[:8]}
