"""Every way of saving one conversation gives the same words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from balsas.core.errors import InputError, UsageError
from balsas.formats.transcripts import parse_transcript
from balsas.words.terms import Spelling
from balsas.words.tokens import split_words, without_repeats

WORDS = st.lists(st.sampled_from("the so žinai ну don't हिन्दी note".split()), min_size=1)
NAMES = st.sampled_from([("Ona", "Jan de Vries"), ("DR. JONAS B", "Speaker 2")])
TURNS = NAMES.flatmap(lambda own: st.lists(st.tuples(st.sampled_from(own), WORDS), min_size=1))


def grid(tiers):
    lines = ['File type = "ooTextFile"', '"TextGrid"', f"0 999 <exists> {len(tiers)}"]
    for name, intervals in tiers.items():
        lines.append(f'"IntervalTier" "{name}" 0 999 {len(intervals)}')
        lines += [f'{at} {at + 1} "{text}"' for at, text in intervals]
    return "\n".join(lines)


def each(form, head=""):
    return lambda turns: (
        head
        + "".join(
            form.format(n=at + 1, who=who, said=" ".join(said), split="\n".join(said))
            for at, (who, said) in enumerate(turns)
        )
    )


def tier_each(turns):
    tiers = {"phones": [(0, "AH0")]}
    for at, (who, said) in enumerate(turns):
        tiers.setdefault(who, []).append((at, " ".join(said)))
    return grid(tiers)


def speaker_tier(turns):
    names, texts = zip(*((who, " ".join(said)) for who, said in turns), strict=True)
    return grid({"speaker": [*enumerate(names)], "text": [*enumerate(texts)]})


FORMS = [
    each("{who}: {said}\n"),
    each("[00:01:02] {who}: {said} [door\nslams] (laughs)\n\n"),
    each("{who} (1:02): {split}\n"),
    each("{who}  0:12\n{said}\n\n"),
    each("{n}\n00:00:01,000 --> 00:00:02,500\n{{\\an8}}- <b>{who}:</b> <i>{split}</i>\n\n"),
    each("{n}\n00:00:01,000 --> 00:00:02,500\n[{who}]: {said} *sighs*\n"),
    each(
        "cue a{n}\n00:01.000 --> 00:02.000 align:start\n"
        "<v.loud {who}><c.red>{split}</c><00:01.500>&nbsp;</v>\n\nNOTE a remark\nhere\n\n",
        "WEBVTT - title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n",
    ),
    tier_each,
    speaker_tier,
]


def words_in(content):
    speakers = parse_transcript("a", content).speakers
    return {name: split_words(text) for name, text in speakers.items()}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=25)
@given(TURNS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_each_format_gives_each_speakers_words(form, turns, encoding, newline):
    expected = {}
    for who, said in turns:
        expected.setdefault(who, []).extend(word.replace("'", "") for word in said)
    assert words_in(form(turns).replace("\n", newline).encode(encoding)) == expected


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("{n}\n00:00:01,000 --> 00:00:02,500\n[{who}] {said}\n\n", ("SPEAKER_00", "SPEAKER_01")),
        ("0:0:1.0 --> 0:0:2.50\n{who}\n{said}\n", ("Ona B", "DC Jones")),
        ("[{who}] 10:01:02\n{said}\n\n", ("Ona B", "DC Jones")),
        ("{who}  0:12\n{said}\n\n", ("B, Ona", "Jones, Al")),
        ("00:01:02\t{who}\t{said}\n", ("Ona B", "Олена")),
        ("{who} - {said}\n", ("Ona B", "DC Jones")),
        ("{n}. {who}: {said}\n", ("Ona B", "DC Jones")),
        ("{n}  {who}. {said}\n", ("Q", "A")),
    ],
)
def test_turns_in_another_layout_are_not_merged(form, names):
    turns = [(names[0], ["so", "why"]), (names[1], ["Well"])] * 6
    turns[3::2] = [(names[1], ["well"])] * 5
    assert words_in(each(form)(turns).encode()) == {
        names[0]: ["so", "why"] * 6,
        names[1]: ["well"] * 6,
    }


def test_short_lines_and_notes_name_nobody():
    for text in "Okay\nYeah\nso we went\n", "[Music] so\n[Applause] we\n" + "went on\n" * 9:
        assert [*words_in(text.encode() * 4)] == ["unnamed"]


def test_a_colon_in_speech_names_nobody():
    text = b"so we went\nLook: it works\nthe thing is: it does\nand so\non we go"
    assert [*words_in(text)] == ["unnamed"]
    found = words_in(b"An interview\nQ: why\nA: well\nLook: it works\nQ: so\nA: yes")
    assert found == {"Q": ["why", "so"], "A": ["well", "look", "it", "works", "yes"]}


def test_a_speaker_is_chosen_by_name_or_number():
    transcript = parse_transcript("a", b"ona: labas\njonas: sveika")
    assert transcript.choose("JONAS") == transcript.choose("2") == "jonas"
    with pytest.raises(UsageError, match="'ona', 'jonas'"):
        transcript.choose("Rasa")


@pytest.mark.parametrize(
    "content", [b"", b"[music]", b"OggS\0", b"%PDF-1", b'{"a": 1}', grid({"a": [(0, "b")]})[:-3]]
)
def test_what_is_no_transcript_is_refused_by_name(content):
    with pytest.raises(InputError, match=r"^a: "):
        words_in(content if isinstance(content, bytes) else content.encode())


@given(st.lists(st.sampled_from([*"a:<>[]()\n -1*", "<v ", "-->", "WEBVTT", "0:01"])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        assert all(parse_transcript("a", text.encode()).speakers.values())
    except InputError as error:
        assert error.code == "too_few_words"


def test_a_transcribers_conventions_give_the_same_words():
    first = "Erm, OK -- I’m gonna... the the well-known 20 don't, mm-hmm!"
    second = "um okay i am going to the well known twenty do not uh huh"
    one, other = (Spelling(True).normalise(split_words(text)) for text in (first, second))
    assert one == other == "um okay i am going to the well known do not uhhuh".split()


@given(st.integers(10, 40), st.integers(1, 4))
def test_a_repeated_passage_counts_once(length, times):
    words = [*map(str, range(length))]
    assert without_repeats(words * times) == words
