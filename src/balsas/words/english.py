"""One spelling for the English words that transcribers write in several ways."""

import re
from collections.abc import Sequence

HESITATIONS = frozenset({"uh", "um", "uhhuh", "huh", "hmm"})

_COMMONEST = frozenset("the and that you it with this have what of".split())
_ENGLISH_SHARE = 0.06  # of those; English talk and prose have over twice as much

# One writes "20" where another writes "twenty", or "BBC" for "b b c".
_DROPPED = frozenset(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty "
    "ninety hundred thousand million billion percent b c d e f g h j k l m n o p q r s t u v w x "
    "y z".split()
)
_PATTERNS = [
    (re.compile(rf"(?<!\S)(?:{written})(?!\S)"), standard)
    for written, standard in (
        ("(?:uh|um|m+) ?h(?:uh|um|m+)", "uhhuh"),
        ("u+h+|e+r+|eh|ah+", "uh"),
        ("u+h?m+|e+r+m+", "um"),
        ("h+m+|mm+", "hmm"),
        ("o k|ok|okey|mkay", "okay"),
        # Contractions, whose apostrophes are gone. "Were", "well" and "ill" are words too.
        ("(do|does|did|is|are|was|were|has|have|had|would|could|should)nt", r"\1 not"),
        ("(it|that|there|here|what|who|where|he|she)s", r"\1 is"),
        ("(you|they)re", r"\1 are"),
        ("(i|you|we|they|would|could|should)ve", r"\1 have"),
        ("(you|they|it|that)ll", r"\1 will"),
        ("(you|they|he)d", r"\1 would"),
    )
]
_SPELLINGS = dict(
    pair.split("=")
    for pair in (
        "gonna=going to,wanna=want to,gotta=got to,kinda=kind of,sorta=sort of,outta=out of,"
        "lotta=lot of,dunno=do not know,lemme=let me,gimme=give me,cause=because,cos=because,"
        "coz=because,cuz=because,alright=all right,yea=yeah,yeh=yeah,yah=yeah,yup=yep,ya=you,"
        "em=them,til=until,till=until,cannot=can not,anymore=any more,ooh=oh,mr=mister,"
        "mrs=missus,dr=doctor,etc=et cetera,etcetera=et cetera,towards=toward,whilst=while,"
        "goin=going,doin=doing,somethin=something,nothin=nothing,programme=program,centre=center,"
        "colour=color,favourite=favorite,behaviour=behavior,honour=honor,labour=labor,"
        "im=i am,cant=can not,wont=will not,lets=let us,"
        "realise=realize,realised=realized,recognise=recognize,learnt=learned"
    ).split(",")
)


def is_english(words: Sequence[str]) -> bool:
    return sum(word in _COMMONEST for word in words) > _ENGLISH_SHARE * len(words)


def standardise(words: Sequence[str]) -> list[str]:
    """Respell hesitations, contractions and informal forms; drop numbers and lone letters."""
    text = " ".join(words)
    for pattern, standard in _PATTERNS:
        text = pattern.sub(standard, text)
    text = " ".join(_SPELLINGS.get(word, word) for word in text.split())
    return [word for word in text.split() if word not in _DROPPED]
