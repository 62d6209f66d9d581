"""Tables as people save them: any order of columns, any encoding, and workbooks."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import balsas
from balsas.core.reading import reading_as
from balsas.formats.labels import read_labels
from balsas.formats.population import read_population
from balsas.formats.scores import read_scores
from balsas.formats.tables import split_rows
from balsas.formats.textgrid import read_tiers
from balsas.formats.trials import read_trials
from balsas.gallery.rosters import read_roster
from support import CALL, INTERVIEW, run_balsas

EXPECTED = [(0.25, 5.75, "suspect"), (6.25, 11.5, "the officer")]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def saved(content, name="table.txt", encoding="utf-8"):
        (folder / name).write_bytes(content.encode(encoding))
        return folder / name

    return saved


def workbook(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet()
    for row in [["A title"], [], *rows]:
        sheet.append(row)
    book.save(path)
    return path


def spans(path):
    return [
        (pytest.approx(one.start), pytest.approx(one.end), one.speaker) for one in read_labels(path)
    ]


def roster(path):
    refusals = []
    return [*read_roster(path, refusals.append)], refusals


@given(
    st.data(),
    st.sampled_from("\t;,"),
    st.sampled_from(["End", "Duration (s)", "end_ms", "endMs", "stop time"]),
)
def test_label_columns_go_by_their_header(saved, data, separator, last):
    order = data.draw(st.permutations(["Nr", "Start", last, "Speaker"]))
    table = csv.DictWriter(file := io.StringIO(), order, delimiter=separator)
    table.writeheader()
    for number, (start, end, who) in enumerate(EXPECTED):
        value = {"D": end - start, "e": int(1000 * end), "s": f"0:00:{end}"}.get(last[0], end)
        table.writerow({"Nr": number, "Start": start, last: value, "Speaker": who})
    assert spans(saved(file.getvalue())) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0\t0.25\t5.75\tsuspect\n", "line 1: starts with three numbers"),
        ("start,end,name\n0,25,5,75,suspect\n", "line 2: has more fields"),
        ("1 00:05 00:12 suspect\n", "starts with three numbers"),
        ("Beginn\tDauer\tSprecher\n1\t5\tanna\n", "line 1: is a header in unknown words"),
        ("start_frame,end_frame\n1,5\n", "counts frames"),
        ("start,speaker\n1,suspect\n", "neither an end nor a duration"),
        ('start,end,name\n1,2,"suspect\n3,4,officer\n', "line 2: opens a quote"),
    ],
)
def test_a_doubtful_label_table_is_refused(saved, content, cause):
    with pytest.raises(balsas.InputError, match=cause) as caught:
        read_labels(saved(content))
    assert caught.value.code == "bad_labels"


def test_decimal_commas_between_commas_are_named(saved):
    listed = read_trials(saved("known,questioned,label\na,b,target\n", "trials"))
    with pytest.raises(balsas.InputError, match="line 2: has more fields than the header"):
        read_scores(saved("known,questioned,score\na,b,0,81\n"), listed)


@pytest.mark.parametrize("rest", ["", "B,b.wav,ok\n", 'B,b.wav,"ok"\n'])
def test_an_open_quote_is_named_by_its_row(saved, rest):
    with pytest.raises(balsas.InputError, match="line 3: opens a quote"):
        roster(saved(f'name,path,note\nC,c.wav,"two\tparts"\nA,a.wav,"said hi\n{rest}'))


@given(
    st.lists(st.lists(st.text('a,;" \n', min_size=1).map("x{}x".format), min_size=1), max_size=5)
)
def test_whatever_csv_writes_is_read(rows):
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    assert [cells for _, cells in split_rows("t", file.getvalue().split("\n"), ",")] == rows


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-16", ["Šarūnas", "Иван"]),
        ("utf-16-le", ["Šarūnas", "Иван"]),
        ("utf-8-sig", ["Šarūnas", "Иван"]),
        ("latin-1", ["Jürgen Müller", "José"]),
        ("cp1251", ["Иван Петров", "Ольга"]),
    ],
)
def test_encodings_that_excel_and_windows_save(saved, encoding, names):
    rows = "".join(f"{name};a.wav\r\n" for name in names)
    assert roster(saved(f"name;path\r\n{rows}", encoding=encoding)) == (names, [])
    assert spans(saved(f"1\t2\t{names[0]}\n", encoding=encoding)) == [(1, 2, names[0])]


def test_an_ambiguous_encoding_is_named_and_can_be_given(saved):
    path = saved("name,path\nŠarūnas,a.wav\n", encoding="cp1257")
    with pytest.raises(balsas.InputError, match=r"cp1257 \('Šarūnas'\).*--text-encoding"):
        roster(path)
    with reading_as({"text_encoding": "windows-1257"}):
        assert roster(path) == (["Šarūnas"], [])


def test_every_kind_of_table_may_be_a_workbook(tmp_path):
    workbook(tmp_path / "Manifest.xlsx", [["Speaker", "Path", "Session"], [17, "a b.wav", 1.0]])
    assert roster(tmp_path) == (["17"], [])
    (one,) = read_population(tmp_path)
    assert (one.speaker, one.path.name, one.session) == ("17", "a b.wav", "1")
    assert spans(workbook(tmp_path / "l.xlsx", [["start", "end", "name"], *EXPECTED])) == EXPECTED
    listed = read_trials(
        workbook(tmp_path / "t.xlsx", [["label", "known", "questioned"], [True, "a", "b"]])
    )
    scores = workbook(tmp_path / "s.xlsx", [["score", "known", "questioned"], [-0.5, "a", "b"]])
    assert (listed.is_target, read_scores(scores, listed).tolist()) == ([True], [-0.5])
    scores.write_bytes(scores.read_bytes()[:500])
    with pytest.raises(balsas.InputError, match=r"save it as \.xlsx or CSV"):
        read_scores(scores, listed)


@pytest.mark.parametrize("channels", ["12", "01", "AB"])
@pytest.mark.parametrize("rest", ["", "<NA>", "1 <NA>", "0.87 <NA>", "-3.5", "87 0.5"])
def test_rttm_channels_and_confidences(saved, channels, rest):
    lines = (f"SPEAKER a {channel} 1 2 <NA> <NA> spk {rest}\n" for channel in channels)
    found = read_labels(saved("".join(lines)))
    assert [(one.speaker, one.channel) for one in found] == [("spk", 0), ("spk", 1)]


@pytest.mark.parametrize("channels", ["12", "01", "AB"])
def test_a_tables_channels_are_read_as_rttms(saved, channels):
    rows = "".join(f"#{n},1,2,{channel}\n" for n, channel in enumerate(channels))
    found = read_labels(saved(f"speaker_label,turn_start,turn_end,channel\n{rows}"))
    assert [(one.speaker, one.channel) for one in found] == [("#0", 0), ("#1", 1)]


def test_a_manifest_may_cut_its_files(saved):
    (one,) = read_population(saved("duration,file,start,speaker\n2,a.wav,1.5,A\n"))
    assert (one.path.name, one.start, one.end) == ("a.wav", 1.5, 3.5)


def test_kaldi_segments_may_name_a_channel(tmp_path):
    (tmp_path / "wav.scp").write_text("call call.wav\n")
    (tmp_path / "utt2spk").write_text("u1 a\nu2 b\nu3 c\n")
    (tmp_path / "segments").write_text("u1 call 0 1 A\nu2 call 0 1 1\nu3 call 1 2\n")
    assert [one.channel for one in read_population(tmp_path)] == [0, 1, None]


@pytest.mark.parametrize("names", ["ab", ["1001", "1002"]])
def test_the_score_may_come_first(saved, names):
    listed = read_trials(saved(f"{names[0]} {names[1]} target\n", "trials"))
    assert read_scores(saved(f"0.5 {names[0]} {names[1]}\n"), listed).tolist() == [0.5]


def test_a_list_may_stay_apart_from_its_audio(saved):
    trials = saved(f"1 {INTERVIEW.name} {CALL.name}\n")
    done = run_balsas("score", trials, "--audio-root", CALL.parent, "--method", "gmm-ubm")
    assert done.returncode == 0 and done.stdout.startswith("interview.ogg call.wav ")


@given(
    st.floats(-9, 0), st.text('ab "[]:=!\n1', min_size=1), st.sampled_from(["text", "short text"])
)
def test_what_praat_writes_is_read(tmp_path_factory, start, said, form):
    from parselmouth.praat import call

    said, grid = f"item [2]: {said}.", call("Create TextGrid", start, 5, "who marks", "marks")
    call(grid, "Insert boundary", 1, 2.5)
    call(grid, "Set interval text", 1, 1, said)
    call(grid, "Insert point", 2, 1, "x")
    call(grid, f"Save as {form} file", str(path := tmp_path_factory.getbasetemp() / "a.TextGrid"))
    (tier,) = read_tiers(path.read_text())
    assert tier == ("who", [(pytest.approx(start), 2.5, said), (2.5, 5, "")])
