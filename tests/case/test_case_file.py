import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import balsas
from balsas.case.case_file import read_case, toml_string

SMALLEST = 'title = "Case 17"\nknown = ["a.mp4"]\nquestioned = "b.amr"\npopulation = "lt"\n'


def read(folder, text):
    (folder / "case.toml").write_bytes(text.encode(errors="replace"))
    return read_case(folder / "case.toml")


def test_a_file_as_an_editor_saves_it(tmp_path):
    typed = "\ufeff" + SMALLEST.replace("title", "Title").replace('["a.mp4"]', "{ PATH = 'a.mp4' }")
    assert read(tmp_path, typed.replace("\n", "\r\n\r\n")) == read(tmp_path, SMALLEST)


def test_times_as_people_write_them(tmp_path):
    entry = '{ path = "b", intervals = [[1, 2.5], ["1:05,5", "1:00:01"]] }'
    (exhibit,) = read(tmp_path, SMALLEST.replace('"b.amr"', entry)).questioned
    assert exhibit.intervals == [(1, 2.5), (65.5, 3601)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("population", "populaton", "`populaton`: unknown key; expected `population`"),
        ('title = "Case 17"', "", "`title`: expected a value"),
        ('["a.mp4"]', "[]", "`known`"),
        (
            '"b.amr"',
            '{ path = "b", channel = "left" }',
            r"`questioned\[1\].channel`: expected a valid integer",
        ),
        ('"b.amr"', '{ path = "b", intervals = [[3, 2]] }', "`intervals` to end after"),
        ('"lt"', '"lt"\nfilter = "m"', "`filter`: expected a valid dictionary"),
        ('"lt"', '"lt"\nscale = [[10, "weak"], [5, "strong"]]', "`scale`: expected two or more"),
        ('"lt"', '"C:\\speakers"', "line 4.*Windows path"),
    ],
)
def test_a_mistake_names_its_key(tmp_path, old, new, message):
    with pytest.raises(balsas.InputError, match=message):
        read(tmp_path, SMALLEST.replace(old, new))


@given(st.integers(0, len(SMALLEST)), st.text("[]{}=\"',.\n a1-", max_size=8))
def test_any_slip_is_read_or_refused(tmp_path_factory, place, slip):
    try:
        assert read(
            tmp_path_factory.getbasetemp(), SMALLEST[:place] + slip + SMALLEST[place:]
        ).known
    except balsas.InputError as error:
        assert error.code == "bad_case"


@given(st.text())
def test_any_text_can_be_written(text):
    assert tomllib.loads(f"x = {toml_string(text)}") == {"x": text}
