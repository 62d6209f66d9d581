import parselmouth
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from parselmouth.praat import call

from balsas import InputError
from balsas.core.results import Diarization, DiarizedSpeaker, Turn
from balsas.formats.label import Label
from balsas.formats.labels import label_writer, read_labels

EXPECTED = [(0.5, 2.25, "Ona"), (2.25, 4.0, "Jonas")]


def diarization(turns):
    speakers = [DiarizedSpeaker(name, 0, 0, []) for name in sorted({turn[2] for turn in turns})]
    return Diarization(
        "neural", "my call.wav", "", 99.0, speakers, [Turn(*t, 0) for t in turns], [], []
    )


def spans(path):
    return sorted((round(x.start, 3), round(x.end, 3), x.speaker) for x in read_labels(path))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["a.rttm", "a.TextGrid", "a.txt", "a.json"]),
    st.lists(st.integers(0, 9900), min_size=2, max_size=12, unique=True).map(sorted),
    st.randoms(),
)
def test_what_is_written_reads_back(tmp_path, name, times, random):
    turns = [
        (a / 100, b / 100, f"voice-{random.randint(1, 3)}")
        for a, b in zip(times[::2], times[1::2], strict=False)
    ]
    (tmp_path / name).write_text(label_writer(tmp_path / name)(diarization(turns)))
    assert spans(tmp_path / name) == turns


@pytest.mark.parametrize("form", ["Save as text file", "Save as short text file"])
@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("try ASCII, then UTF-16", "Žemaitė"),
        ("UTF-8", 'Жанна "Ж"'),
        ("try ISO Latin-1, then UTF-16", "Zoë"),
    ],
)
def test_a_round_trip_through_praat(tmp_path, form, encoding, name):
    path = tmp_path / "a.TextGrid"
    path.write_text(label_writer(path)(diarization(EXPECTED)))
    grid = parselmouth.read(str(path))
    call(grid, "Set tier name", 2, "x")
    call(grid, "Remove tier", 1)
    call(grid, "Set interval text", 1, 2, name)
    call(grid, "Insert point tier", 2, "notes")
    call("Text writing preferences", encoding)
    call(grid, form, str(path))
    assert spans(path) == [(0.5, 2.25, name)]


@pytest.mark.parametrize(
    "content",
    [
        b"0.500000\t2.250000\tOna\n2.250000\t4.000000\tJonas\n",
        b"\xef\xbb\xbf0,5\t2,25\tOna\r\n\\\t100,0\t900,0\r\n\r\n"
        b"2,25\t4\tJonas\r\n3\t3\ta cough\r\n",
        "0.5\t2.25\tOna\r2.25\t4\tJonas".encode("utf-16"),
        b"Case 17\nStart;End;Speaker\n0,5;2,25;Ona\n;;\n2,25;4;Jonas\n",
        b'start,end,speaker\n0.5,2.25,Ona\n2.25,4,"Jonas"\n',
        b";; note\nSPKR-INFO a 1 <NA> <NA> <NA> unknown Ona <NA>\n"
        b"SPEAKER a 1 0.5 1.75 <NA> <NA> Ona <NA>\n"
        b"speaker\ta\t1\t2,25\t1,75\t<NA>\t<NA>\tJonas\t<NA>\t<NA>\n",
    ],
)
def test_labels_as_programs_and_people_save_them(tmp_path, content):
    (tmp_path / "labels").write_bytes(content)
    assert spans(tmp_path / "labels") == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "labels no stretch"),
        (b"1\t2\tOna\n0:03s\t0:05s\tJonas\n", "line 2: expected"),
        (b"n/a\t2\tOna\n3\t4\tOna\n", "line 1: expected"),
        (b"5\t2\tOna\n", "line 1: ends before"),
        (b"1\t1e999\tOna\n", "not a number"),
        (b'File type = "ooTextFile"\nitem [', "damaged"),
        (b"ooBinaryFile\x08TextGrid", "save it as a text file"),
        (b'{"turns": 3}', "damaged"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "labels").write_bytes(content)
    with pytest.raises(InputError, match=f"labels.*{cause}"):
        read_labels(tmp_path / "labels")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(max_size=40) | st.text('01.,;\t\n\\SPEAKER{"', max_size=40).map(str.encode))
def test_anything_is_read_or_refused(tmp_path, content):
    (tmp_path / "labels").write_bytes(content)
    try:
        assert all(label.end > label.start for label in read_labels(tmp_path / "labels"))
    except InputError as error:
        assert error.code == "bad_labels"


def test_spaces_in_an_rttm_record(tmp_path):
    (tmp_path / "a").write_text("SPEAKER my call 2 1 0.5 3 <NA> <NA> Speaker 2 <NA> <NA>\n")
    assert read_labels(tmp_path / "a") == [Label(0.5, 3.5, "Speaker 2", "", "my_call_2", 0)]


@pytest.mark.parametrize("name", ["a.rttm", "a.TextGrid", "a.txt", "a.json"])
def test_channels_survive(tmp_path, name):
    voices = [DiarizedSpeaker(f"voice-{n + 1}", n, 1, []) for n in range(2)]
    turns = [Turn(1, 2, voice.name, voice.channel) for voice in voices]
    found = Diarization("neural", "a.wav", "", 3, voices, turns, [], [])
    (tmp_path / name).write_text(label_writer(tmp_path / name)(found))
    read = [(label.speaker, label.channel) for label in read_labels(tmp_path / name)]
    assert read == [("voice-1", 0), ("voice-2", 1)]


def test_a_speaker_tier_beside_words_with_decimal_commas(tmp_path):
    path = tmp_path / "a.TextGrid"
    grid = call("Create TextGrid", 0, 4, "words Speaker", "")
    call(grid, "Set interval text", 1, 1, "good morning")
    for time in (5e-05, 2.25):
        call(grid, "Insert boundary", 2, time)
    call(grid, "Set interval text", 2, 2, "Ona")
    call(grid, "Save as text file", str(path))
    path.write_text(path.read_text().replace("2.25", "2,25"))
    assert spans(path) == [(0, 2.25, "Ona")]
