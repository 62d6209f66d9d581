import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import balsas
from balsas.core.names import clean_name
from balsas.gallery.rosters import RosterEntry, read_roster


def fail(error):
    raise error


@pytest.mark.parametrize(
    "text",
    [
        "name,path,site\nOna,a/1.wav,Kaunas\nOna,2.wav,\n",
        "\ufeffVoices;;\r\n;;\r\nSpeaker ID;File name;Site\r\n"
        " Ona ;a\\1.wav;Kaunas\r\nOna;2.wav\r\n",
        "AUDIO\tsession\tsite\tSPEAKER\na/1.wav\t1\tKaunas\tOna\n\n2.wav\t2\tKaunas\tOna",
    ],
)
def test_a_spreadsheet_as_people_save_it(tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    files = [(tmp_path / "a/1.wav", ""), (tmp_path / "2.wav", "")]
    assert read_roster(tmp_path / "list.csv", fail) == {
        "Ona": RosterEntry(files, {"site": "Kaunas"})
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ona,1.wav", "no header"),
        ("path,name\n1.wav,Smith, Ann", "line 2.*more fields"),
        ("name,path\nOna,", "line 2.*empty"),
        ("name,path", "no recordings"),
    ],
)
def test_an_unclear_spreadsheet_is_refused(tmp_path, text, cause):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(balsas.InputError, match=cause):
        read_roster(tmp_path / "list.csv", fail)


def test_a_folder_has_a_folder_or_a_file_for_each_speaker(tmp_path):
    (tmp_path / "Ona/monday").mkdir(parents=True)
    for name in ("Ona/monday/1.wav", "Ona/2.wav", "Ona/notes.txt", "Jonas.wav", ".DS_Store"):
        (tmp_path / name).touch()
    assert {k: len(v.files) for k, v in read_roster(tmp_path, fail).items()} == {
        "Jonas": 1,
        "Ona": 2,
    }


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), st.sampled_from(",;\t"))
def test_any_name_survives_a_spreadsheet(tmp_path_factory, name, separator):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("name", "path"), (name, "1.wav")])
    assert list(read_roster(path, fail)) == [clean_name(name)]
