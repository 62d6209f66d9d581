import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balsas import InputError
from balsas.formats.population import Utterance, read_population


def lay(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def test_folders_of_speakers_and_sessions(tmp_path):
    names = ["ona/may/1.wav", "ona/may/notes.txt", "ona/june/x/2.MP3", "ona/.DS_Store", "README"]
    found = read_population(lay(tmp_path, dict.fromkeys(names, "")))
    assert [(u.speaker, u.session, u.path.name) for u in found] == [
        ("ona", "june", "2.MP3"),
        ("ona", "may", "1.wav"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "path\tspeaker_id\tSession ID\tsex\na/1.wav\tOna\tmay\tf\n",
        "\ufeffVoices;;;\r\n;;;\r\nSex;Speaker;Path ;SESSION\r\nWoman;Ona;a\\1.wav;may\r\n;;;\r\n",
        'path,speaker,session,gender,text\n\n"a/1.wav", Ona,may,F,"one, two"\n',
    ],
)
def test_manifests_as_people_save_them(tmp_path, text):
    found = read_population(lay(tmp_path, {"manifest.tsv": text}))
    said = "one, two" if "one, two" in text else ""
    assert found == [Utterance(tmp_path / "a/1.wav", "Ona", "may", "f", text=said)]


def test_a_kaldi_directory(tmp_path):
    files = {
        "wav.scp": f"r1 {tmp_path}/my call.wav\n",
        "segments": "u1 r1 0.5 2\nu2 r1 3 -1\n",
        "utt2spk": "u1 ona\nu2 jonas\n",
        "spk2gender": "ona f\n",
    }
    assert read_population(lay(tmp_path, files)) == [
        Utterance(tmp_path / "my call.wav", "ona", "r1", "f", 0.5, 2),
        Utterance(tmp_path / "my call.wav", "jonas", "r1", "", 3, math.inf),
    ]


def test_kaldi_utterances_in_one_folder_are_one_session(tmp_path):
    files = {"wav.scp": "a s/1/a.wav\nb s/1/b.wav\nc s/2/c.wav", "utt2spk": "a s\nb s\nc s"}
    a, b, c = (utterance.session for utterance in read_population(lay(tmp_path, files)))
    assert a == b != c


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"wav.scp": "a sox a.flac -t wav - |", "utt2spk": "a s"}, "line 1: commands are never"),
        ({"wav.scp": "a a.wav", "utt2spk": "a s\nb s"}, "utt2spk, line 2: no audio"),
        ({"wav.scp": "a a.wav\na b.wav", "utt2spk": "a s"}, "line 2: 'a' is listed twice"),
        ({"wav.scp": "a a.wav"}, "utt2spk: No such file"),
        ({"manifest.tsv": "file\tname\na\tb"}, "columns `path` and `speaker`"),
        ({"manifest.tsv": "path\tspeaker\n\na.wav\t"}, "line 3: the `speaker` column is empty"),
        (
            {"manifest.tsv": "path\tspeaker\tsession\na\tb\t"},
            "line 2: the `session` column is empty",
        ),
        ({"notes.txt": ""}, "no recordings"),
    ],
)
def test_a_bad_population_names_the_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_population(lay(tmp_path, files))


@given(
    st.sampled_from(["manifest.tsv", "wav.scp", "segments"]), st.text('a1-.\t ,"|\n', max_size=30)
)
def test_anything_gives_utterances_or_a_message(tmp_path_factory, name, text):
    header = "path\tspeaker\n" if name == "manifest.tsv" else ""
    files = {"wav.scp": "a a.wav", "utt2spk": "a s", name: header + text}
    folder = lay(tmp_path_factory.mktemp("population"), files)
    try:
        found = read_population(folder)
    except InputError as error:
        assert str(folder) in error.message
    else:
        assert all(utterance.speaker and utterance.start < utterance.end for utterance in found)


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    lay(tmp_path, {"elsewhere/1.wav": "", "people/ona/.keep": ""})
    (tmp_path / "people/ona/may").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/again").symlink_to(tmp_path / "elsewhere")
    assert [utterance.session for utterance in read_population(tmp_path / "people")] == ["may"]
