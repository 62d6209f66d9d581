import numpy as np
import pytest

import balsas
from support import CALL, INTERVIEW, RATE, STRANGER, run_balsas, samples_of


@pytest.fixture
def watching(network, tmp_path):
    gallery = balsas.Gallery(tmp_path / "voices.db", exact=True)
    gallery.enroll("Žygis", INTERVIEW, watch_lists="fraud", metadata={"ticket": "17"})
    gallery.enroll("Ona", STRANGER, watch_lists="staff")
    gallery.watch("fraud", false_alarm="2%")
    return gallery


def hits(result):
    return [(one.watch_list, one.speaker) for one in result.alerts]


def test_only_the_chosen_lists_are_searched(watching):
    found = watching.identify(CALL, watch_lists="fraud")
    assert (found.speaker, found.false_alarm, found.alerts[0].metadata) == (
        "Žygis",
        0.02,
        {"ticket": "17"},
    )
    other = watching.identify(CALL, watch_lists=["staff"])
    assert (other.speaker, [one.name for one in other.candidates]) == (None, ["Ona"])
    assert watching.identify(CALL, watch_lists={"fraud": 1e-12}).speaker is None
    with pytest.raises(balsas.UsageError, match="it has 'fraud', 'staff'"):
        watching.identify(CALL, watch_lists="frod")


def test_a_hit_for_the_second_voice_is_at_the_top(watching, speech):
    call = np.r_[speech("174")[: 9 * RATE], samples_of(CALL)], RATE
    found = watching.identify(call, watch_lists="fraud")
    assert (found.speaker, found.alerts[0].voice) == ("Žygis", "voice-2")


def test_a_listed_voice_raises_an_alert_under_any_name(watching):
    assert hits(watching.verify("Ona", CALL)) == [("fraud", "Žygis")]
    assert hits(watching.enroll("Alias", CALL)) == [("fraud", "Žygis")]
    assert run_balsas("watch", "remove", watching.path, "fraud", "Žygis").returncode == 0
    assert hits(watching.verify("Ona", CALL)) == []


def test_lists_survive_an_export_a_backup_and_a_new_system(watching, tmp_path):
    watching.export(tmp_path / "export")
    balsas.Gallery(tmp_path / "imported", exact=True).import_from(tmp_path / "export")
    assert watching.backup(tmp_path / "backup") == 2
    watching.reenroll(tmp_path / "other", method="gmm-ubm")
    for name in ("imported", "backup", "other"):
        copy = balsas.Gallery(tmp_path / name)
        assert copy.watch_lists() == watching.watch_lists() and copy.check().ok
        assert [one.watch_lists for one in copy.list().speakers] == [["staff"], ["fraud"]]
    with pytest.raises(balsas.UsageError, match="name a new file"):
        watching.backup(watching.path)
    watching.remove("Ona")
    assert [one.speakers for one in watching.delete_watch_list("fraud").watch_lists] == [0]


def test_speakers_are_found_and_paged(watching):
    def names(**options):
        found = watching.list(**options)
        return [one.name for one in found.speakers], found.total, found.next

    assert names(limit=1) == (["Ona"], 2, "Ona")
    assert names(limit=1, after="Ona") == (["Žygis"], 2, None)
    assert names(find="  ZYG ") == names(watch_list="fraud") == (["Žygis"], 1, None)


def test_under_two_seconds_are_enrolled_only_by_force(watching, speech):
    brief = speech("174")[RATE : 2 * RATE + 8000], RATE
    with pytest.raises(balsas.InputError, match="needs 2 s"):
        watching.enroll("Brief", brief)
    assert watching.enroll("Brief", brief, force=True).takes == 1
