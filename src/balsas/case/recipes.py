"""The methods that a case file names."""

from collections.abc import Sequence
from pathlib import Path

from balsas.case.case_file import Case, bad_key
from balsas.core.errors import UsageError
from balsas.core.settings import plain
from balsas.methods.neural.recipe import Neural
from balsas.methods.registry import (
    WORD_FREQUENCY,
    AnyRecipe,
    make_recipe,
    needs_text,
    parts_of,
    with_networks,
)
from balsas.simulation.matching import CODEC_NAMES
from balsas.simulation.processing import parse_step


def recipes_of(case: Case, path: Path) -> list[AnyRecipe]:
    """Return the recipes of the case's method and then of its second opinions.

    It also checks the names of networks, codecs and filters, which the schema does not know.
    """
    try:
        chosen = with_networks(case.method, case.settings, case.network)
    except UsageError as error:
        raise bad_key(path, "network", error) from None
    if plain(case.method) == WORD_FREQUENCY:
        raise bad_key(path, "method", f"{WORD_FREQUENCY} can only be among `second_opinions`")
    has_transcripts = all(
        any(one.transcript for one in side) for side in (case.known, case.questioned)
    )
    if case.asks_for_words and not (has_transcripts and case.transcripts):
        needs = "a `transcript` for an exhibit on each side, and the population's `transcripts`"
        raise bad_key(path, "second_opinions", f"{WORD_FREQUENCY} needs {needs}")
    asked = [("method", case.method, None), ("settings", case.method, chosen)]
    recipes = []
    for key, label, settings in [
        *asked,
        *(("second_opinions", x, None) for x in case.second_opinions if plain(x) != WORD_FREQUENCY),
    ]:
        try:
            recipes.append(make_recipe(label, settings))
        except UsageError as error:
            raise bad_key(path, key, error) from None
        if needs_text(recipes[-1]):
            raise bad_key(
                path, key, f"{label} compares prompted words; expected a free-text method"
            )
    for entry in (*case.known, *case.questioned):
        if entry.codec and entry.codec.casefold() not in CODEC_NAMES:
            raise bad_key(path, "codec", f"expected one of {', '.join(CODEC_NAMES)}")
        for step in entry.processing:
            try:
                parse_step(step)
            except ValueError as error:
                raise bad_key(path, "processing", error) from None
    return list(dict.fromkeys(recipes[1:]))


def needs_network(recipes: Sequence[AnyRecipe]) -> bool:
    return any(part == Neural() for recipe in recipes for part in parts_of(recipe))


def other_networks(recipes: Sequence[AnyRecipe]) -> list[str]:
    """List the networks besides the default one, as the case file names them."""
    parts = (part for recipe in recipes for part in parts_of(recipe))
    return list(dict.fromkeys(p.network for p in parts if isinstance(p, Neural) and p.network))
