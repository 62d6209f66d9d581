"""Whether a take to be enrolled holds the digits that it is said to."""

from collections.abc import Sequence

from balsas.core.errors import InputError
from balsas.gallery.speakers import Take
from balsas.methods.text.counting import miscount
from balsas.methods.text.digits import digit_regrets, has_rivals
from balsas.pipeline.exhibits import Analysed
from balsas.system.prompted import Prompted

_MOST_REGRET = 0.7  # twice a reply's, since a true enrolment should hardly ever be refused


def check_digits(analysed: Analysed, earlier: Sequence[Take], *, force: bool) -> list[str]:
    """Refuse a take whose audio contradicts its digits; with `force`, return a warning instead.

    Digits may be in any language, so only the speaker's `earlier` takes can show a wrong order.
    """
    if not (doubt := _doubt(analysed, earlier)):
        return []
    if force:
        return [f"{analysed.name}: {doubt}"]
    remedy = "say just these digits with a pause after each, or --force enrols it all the same"
    raise InputError("other_text", f"{analysed.name}: {doubt}; {remedy}")


def _doubt(analysed: Analysed, earlier: Sequence[Take]) -> str | None:
    system, words = analysed.opened.selector.system, analysed.opened.role.words
    if not (isinstance(system, Prompted) and words[0].isdecimal()):
        return None
    voice = analysed.features[0]
    is_joined = len(analysed.files) > 1  # from a file for each digit, so their number is right
    if not is_joined and (doubt := miscount(voice.text["breaks"], len(words), voice.condition)):
        return doubt
    if not (said := [take.voice.text for take in earlier if take.words]):
        return None
    examples = system.checker.examples(system.checker.pool(said))
    if not has_rivals(examples, words):
        return None
    regrets = digit_regrets(examples, voice.text["frames"], words)
    if regrets.max() < _MOST_REGRET:
        return None
    return f"does not say {words[regrets.argmax()]!r} as the speaker's other takes do"
