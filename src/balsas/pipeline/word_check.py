"""Fixed and prompted text: what each side says, and the check that goes with a system."""

from collections.abc import Sequence

from balsas.core.errors import UsageError
from balsas.core.method import Compute
from balsas.core.settings import one_for_each
from balsas.core.words import Words, parse_words
from balsas.methods.registry import (
    NAMES,
    WORD_CHECKER,
    make_recipe,
    needs_text,
    recipe_class,
    shipped_label,
)
from balsas.system.base import System
from balsas.system.shared_words import shipped_shifts


def with_word_check(system: System, checker: str | None) -> System:
    """Wrap a system so that it also checks the spoken words.

    `checker` names the method that does so; by default the system's own, or dtw.
    """
    from balsas.methods.text.adapter import TextRecipe  # most comparisons have no text
    from balsas.system.prompted import Prompted

    recipe = system.recipe
    if checker or not isinstance(recipe, TextRecipe):
        recipe = make_recipe(checker or WORD_CHECKER)
    if not isinstance(recipe, TextRecipe):
        able = " or ".join(name for name in NAMES if issubclass(recipe_class(name), TextRecipe))
        raise UsageError("bad_text", f"{recipe.name} cannot check words; choose {able}")
    method = recipe.restore({}, recipe.bands[0], Compute())
    return Prompted(system, method, shared_words_shift(system), system.fingerprint)


def shared_words_shift(system: System) -> float:
    """Return the score offset that cancels what impostors gain by saying the same words."""
    if system.shared_words is not None:
        return system.shared_words
    recipe = system.recipe
    return 0.0 if needs_text(recipe) else shipped_shifts()[shipped_label(recipe) or recipe.name]


def check_text_method(checker: str | None, is_checking: bool) -> None:
    if checker and not is_checking:
        raise UsageError("bad_text", "--text-method needs a text, and does not go with --raw")


def words_of_both(
    text: str | None, known_text: str | Sequence[str] | None, known: int
) -> tuple[Words, list[Words]]:
    """Parse the words of the questioned recording and of each known one; empty for free text."""
    texts = one_for_each(known_text, known, "--known-text")
    if text is None:
        if any(texts):
            raise UsageError("bad_text", "--known-text needs --text, the questioned words")
        return (), [()] * known
    return parse_words(str(text)), [parse_words(str(text if one is None else one)) for one in texts]
