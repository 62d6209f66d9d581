import shutil
import unicodedata

import numpy as np
import pytest

import balsas
from balsas.core.method import Compute
from balsas.parameters import parameter_file
from balsas.pipeline import stores
from support import CALL, INTERVIEW, RATE, STRANGER, samples_of, side_by_side, wav_bytes


def refusal(call, *arguments, **options):
    with pytest.raises(balsas.BalsasError) as caught:
        call(*arguments, **options)
    return caught.value


def test_every_method_gives_the_ratio_of_compare(method, tmp_path):
    gallery = balsas.Gallery(tmp_path / "g", method=method, exact=True)
    gallery.enroll("Jonas", INTERVIEW)
    gallery.enroll("Ona", STRANGER)
    expected, reopened = (
        balsas.compare(INTERVIEW, CALL, method=method),
        balsas.Gallery(tmp_path / "g", exact=True),
    )
    verified = reopened.verify("Jonas", CALL)
    found = {one.name: one.score for one in reopened.identify(CALL, search="tree").candidates}
    assert (verified.llr, verified.score) == pytest.approx((expected.llr, expected.score), abs=1e-4)
    assert found["Jonas"] == pytest.approx(expected.score, abs=1e-4)


def test_the_file_is_private_and_alone(pair):
    assert [(f.name, f.stat().st_mode & 0o777) for f in pair.path.parent.iterdir()] == [
        ("voices.db", 0o600)
    ]


def test_a_refused_first_enrolment_leaves_no_file(gallery):
    assert refusal(gallery.enroll, "Ona", [STRANGER, wav_bytes(np.zeros(RATE))]).code == "no_speech"
    assert not gallery.path.exists()


def test_the_same_audio_changes_nothing(pair, tmp_path):
    before = pair.path.read_bytes()
    again = [INTERVIEW, shutil.copy(INTERVIEW, tmp_path / "copy.ogg"), INTERVIEW.read_bytes()]
    assert (
        pair.enroll("Jonas", again).added
        == pair.enroll("Jonas", again, known_channel=0).added
        == []
    )
    assert pair.path.read_bytes() == before


def test_a_take_that_does_not_fit_needs_force(pair):
    other = samples_of(STRANGER)[RATE:], RATE
    error = refusal(pair.enroll, "Jonas", [CALL, other])
    assert error.code == "other_voice" and "Олена" in error.message
    assert len(pair.list("Jonas").speakers[0].takes) == 1
    assert "Олена" in pair.enroll("Jonas", other, force=True).warnings[0]


def test_two_people_cannot_start_one_speaker(gallery):
    halves = [
        (half, RATE) for f in (INTERVIEW, STRANGER) for half in np.array_split(samples_of(f), 2)
    ]
    assert refusal(gallery.enroll, "Jonas", halves).code == "other_voice"


def test_a_known_voice_under_a_new_name_is_pointed_out(pair):
    assert "also sounds like 'Jonas'" in pair.enroll("Petras", CALL).warnings[0]


@pytest.mark.parametrize(
    "name", ["Žemaitė", "李 明", "مريم", "'; DROP TABLE speakers; --", "007", "a/b%_"]
)
def test_names_in_any_script(pair, name):
    pair.rename("Jonas", name)
    assert pair.verify(f" {unicodedata.normalize('NFD', name)} ", CALL).speaker == name


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (" ", "bad_name"),
        ("x" * 201, "bad_name"),
        ("a\0", "bad_name"),
        ("\udcff", "bad_name"),
        ("Олена", "name_taken"),
        ("ОЛЕНА", "name_taken"),
    ],
)
def test_names_that_are_refused(pair, name, code):
    assert refusal(pair.rename, "Jonas", name).code == code


def test_metadata_is_merged_and_an_empty_value_deletes(pair):
    pair.enroll("Jonas", INTERVIEW, metadata={"year": 1980})
    pair.enroll("Jonas", CALL, metadata={"site": ""})
    assert pair.list("Jonas").speakers[0].metadata == {"year": "1980"}


def test_removing_a_take_restores_the_voiceprint(pair):
    before = pair.verify("Jonas", STRANGER).score
    (take,) = pair.enroll("Jonas", CALL).added
    assert pair.verify("Jonas", STRANGER).score != before
    assert refusal(pair.remove, "Jonas", take="").code == "unknown_take"
    assert pair.remove("Jonas", take=take.id[:8]).takes == 1
    assert pair.verify("Jonas", STRANGER).score == before
    pair.remove("Jonas", take=INTERVIEW)
    assert [one.name for one in pair.list().speakers] == ["Олена"] and pair.check().ok


def test_a_gallery_keeps_its_system(pair, monkeypatch):
    before = pair.verify("Jonas", CALL).score
    upgraded = stores.open_system("gmm-ubm", None, None, Compute())
    monkeypatch.setattr(stores, "open_system", lambda *_: upgraded)
    assert (
        balsas.Gallery(pair.path, method="neural", exact=True).verify("Jonas", CALL).score == before
    )
    for other in ({"method": "vq"}, {"system": parameter_file("vq")}):
        assert (
            refusal(balsas.Gallery(pair.path, **other).enroll, "A", CALL).code == "method_mismatch"
        )


def test_without_the_network_nothing_falls_back_but_upkeep_works(pair, tmp_path, monkeypatch):
    pair.reorganize()
    monkeypatch.delenv("BALSAS_MODEL")
    error = refusal(balsas.Gallery(tmp_path / "new").enroll, "Ona", CALL)
    assert error.exit_code == 4 and "--method gmm-ubm" in error.message
    offline = balsas.Gallery(pair.path)
    offline.remove("Jonas")
    assert (offline.check().speakers, offline.export(tmp_path / "copy")) == (1, 1)


def test_an_export_loses_nothing(pair, tmp_path):
    pair.enroll("Jonas", CALL)
    pair.export(tmp_path / "first")
    copy = balsas.Gallery(tmp_path / "copy.db", exact=True)
    assert (
        copy.import_from(tmp_path / "first").takes,
        copy.import_from(tmp_path / "first").takes,
    ) == (3, 0)
    copy.export(tmp_path / "second")
    first, second = (
        (tmp_path / name).read_bytes().splitlines()[1:] for name in ("first", "second")
    )
    assert first == second and copy.list() == pair.list()
    assert copy.identify(CALL) == pair.identify(CALL)
    assert (tmp_path / "first").stat().st_mode & 0o777 == 0o600
    assert refusal(pair.export, pair.path).code == "unwritable"


def test_an_export_adds_takes_to_a_name_that_exists(pair, tmp_path):
    other = balsas.Gallery(tmp_path / "other.db")
    other.enroll("Jonas", CALL)
    other.export(tmp_path / "export")
    assert pair.import_from(tmp_path / "export").takes == 1 and pair.check().takes == 3


@pytest.mark.parametrize("lost", [15, 40, 3000])
def test_a_cut_export_is_refused_whole(pair, tmp_path, lost):
    pair.export(tmp_path / "export")
    (tmp_path / "export").write_bytes((tmp_path / "export").read_bytes()[: -lost - 1])
    assert (
        refusal(balsas.Gallery(tmp_path / "new").import_from, tmp_path / "export").code
        == "bad_export"
    )
    assert not (tmp_path / "new").exists()


def test_bulk_enrolment_goes_on_past_bad_rows(gallery, tmp_path):
    rows = [
        ("Jonas", INTERVIEW),
        ("Jonas", CALL),
        ("Jonas", STRANGER),
        ("Ona", STRANGER),
        ("Lost", "x.wav"),
    ]
    (tmp_path / "list.csv").write_text(
        "Name;File;Unit\n" + "".join(f"{n};{f};7\n" for n, f in rows)
    )
    first, second = (gallery.import_from(tmp_path / "list.csv") for _ in range(2))
    assert sorted(error.code for error in first.refusals) == ["not_found", "other_voice"]
    assert (first.speakers, first.takes, second.takes) == (2, 3, 0)
    assert gallery.list().speakers[0].metadata == {"unit": "7"}


def test_reenrolment_finds_moved_audio_and_keeps_choices(gallery, tmp_path):
    (tmp_path / "moved").mkdir()
    both = tmp_path / "both.wav"
    both.write_bytes(wav_bytes(side_by_side(samples_of(STRANGER), samples_of(INTERVIEW))))
    gallery.enroll("Jonas", both, known_channel=1, metadata={"site": "Kaunas"})
    both.rename(tmp_path / "moved/renamed.wav")
    output = tmp_path / "moved.db"
    assert refusal(gallery.reenroll, output, method="gmm-ubm").code == "not_found"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["moved", "voices.db"]
    gallery.reenroll(output, method="gmm-ubm", audio=tmp_path / "moved")
    moved = balsas.Gallery(output)
    assert (moved.list().method, moved.list().speakers[0].metadata) == (
        "gmm-ubm",
        {"site": "Kaunas"},
    )
    assert moved.verify("Jonas", CALL).llr > 0 > moved.verify("Jonas", STRANGER).llr
    assert moved.verify("Jonas", INTERVIEW).reason == "replayed"


def test_of_two_files_that_disagree_neither_is_guessed(gallery, tmp_path):
    (tmp_path / "list.csv").write_text(f"name,path\nA,{INTERVIEW}\nA,{STRANGER}\nB,\nC,{CALL}")
    found = gallery.import_from(tmp_path / "list.csv")
    assert (found.speakers, len(found.refusals)) == (1, 3)


def test_files_of_single_digits(gallery, shared, tmp_path):
    def rows(speaker, take):
        return [f"J,{shared}/speech/digits/{speaker}/{d}_{take}.flac,{d}" for d in range(10)]

    def imported(lines):
        (tmp_path / "list.csv").write_text("\n".join(["name,path,text", *lines]))
        found = gallery.import_from(tmp_path / "list.csv")
        return found.takes, [error.code for error in found.refusals]

    own = rows("jackson", 0) + rows("jackson", 1)
    assert imported([*own, "J,list.csv,3"]) == (2, ["not_audio"])
    assert imported(own + rows("jackson", 2)) == (1, [])
    assert imported(rows("george", 0)) == (0, ["other_voice"])
    error = refusal(gallery.remove, "J", take=own[3].split(",")[1])
    assert "one of 10 files" in error.message and gallery.check().takes == 3


def test_an_export_of_another_method_is_refused(pair, tmp_path):
    pair.export(tmp_path / "export")
    other = balsas.Gallery(tmp_path / "new", method="vq")
    assert refusal(other.import_from, tmp_path / "export").code == "method_mismatch"
