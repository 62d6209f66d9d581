import pytest
from hypothesis import given
from hypothesis import strategies as st

from balsas import InputError
from balsas.formats.trials import TrialList, read_trials

EXPECTED = [("a.wav", "b.wav", True), ("a.wav", "c.wav", False)]


def parse(folder, content):
    path = folder / "trials.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_trials(path)


def rows(listed):
    return list(zip(listed.known, listed.questioned, listed.is_target, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "a.wav b.wav target\na.wav c.wav nontarget\n",
        "1 a.wav b.wav\n0 a.wav c.wav",
        "\ufeffa.wav\tb.wav\tTarget\r\n\r\na.wav\tc.wav\tNONTARGET\r\n",
        "a.wav   b.wav\ttarget \r a.wav c.wav non-target\r",
        "# made on Monday\na.wav,b.wav,target\n,,\na.wav, c.wav, nontarget,\n",
        'Trials of case 17\n\nLabel;Questioned;Known;Note\nyes;b.wav;"a.wav";x\nno;c.wav;a.wav;\n',
        "a.wav b.wav target\nknown questioned label\na.wav c.wav nontarget\n",
        "enrol_id test_id label\na.wav b.wav tgt\na.wav c.wav imp\n",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    assert rows(parse(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("my a.wav\tyour b.wav\ttarget\n", "my a.wav\tyour b.wav\t1.500000\n"),
        ("\"my a.wav\" 'your b.wav'\n", '"my a.wav" "your b.wav" 1.500000\n'),
        ("o'neill.wav d'arcy.wav\n", "o'neill.wav d'arcy.wav 1.500000\n"),
    ],
)
def test_score_lines_keep_the_lists_form(tmp_path, text, line):
    assert list(parse(tmp_path, text).score_lines([1.5])) == [line]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.wav b.wav target 40719", (True, "40719", "")),
        ("a.wav b.wav 04 07", (None, "04 07", "")),
        ("0 a.wav b.wav 4 0 7", (False, "4 0 7", "")),
        ('a.wav b.wav no "1 0 7"', (False, "1 0 7", "")),
        ("a.wav,b.wav,1 0 7", (None, "1 0 7", "")),
        ("known questioned text known text\na.wav b.wav 407 0123", (None, "407", "0123")),
        ("known questioned text\na.wav b.wav open sesame", (None, "open sesame", "")),
        ("Title\n\nPROMPT;Known text;Test;Enrol\n1;0123;b.wav;a.wav", (None, "1", "0123")),
    ],
)
def test_a_trial_can_carry_its_text(tmp_path, text, expected):
    (tmp_path / "a.wav").touch()
    listed = parse(tmp_path, text)
    assert rows(listed) == [("a.wav", "b.wav", expected[0])] and listed.texts == {0: expected}


def test_the_files_on_disk_settle_an_ambiguous_separator(tmp_path):
    (tmp_path / "my a.wav").touch()
    assert rows(parse(tmp_path, "my a.wav,b.wav\n")) == [("my a.wav", "b.wav", None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.wav b.wav\nmy file.wav b.wav\n", "line 2: .* quote paths"),
        ("a.wav b.wav\na.wav target\n", "line 2"),
        ("a.wav b.wav\n1 a.wav my b.wav\n", "line 2: .* quote paths"),
        ("a.wav b.wav\na.wav b.wav 0.5\n", "line 2"),
        ("a.wav b.wav\na.wav b.wav target male\n", "line 2"),
        ("a.wav b.wav\na.wav b.wav 1 0 7 1 9\n", "line 2"),
        ("\n\n", "no trials"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_a_bad_list_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"trials.txt.*{cause}"):
        parse(tmp_path, content)


names = st.text("ab ,;'\"Įж", min_size=1, max_size=8).map(lambda name: f"x{name}.wav")


@given(st.lists(st.tuples(names, names), min_size=1, max_size=4), st.sampled_from(" \t,;"))
def test_written_names_are_read_back(tmp_path_factory, pairs, separator):
    folder = tmp_path_factory.mktemp("list")
    for name in {name for pair in pairs for name in pair}:
        (folder / name).touch()
    lines = TrialList(*zip(*pairs, strict=True), [], folder, separator).score_lines(
        [1] * len(pairs)
    )
    text = "".join(lines).replace("1.000000", "target")
    assert rows(parse(folder, text)) == [(*pair, True) for pair in pairs]


@given(st.binary(max_size=60) | st.text("ab10 \t,;\"'\n\r#", max_size=60))
def test_anything_gives_trials_or_a_message(tmp_path_factory, content):
    try:
        trials = rows(parse(tmp_path_factory.mktemp("list"), content))
    except InputError as error:
        assert "trials.txt" in error.message
    else:
        assert all(known and questioned for known, questioned, _ in trials)
