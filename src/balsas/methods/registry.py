"""Every method by name. Adding one takes its module and an entry here."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from balsas.core.errors import UsageError
from balsas.core.method import Recipe
from balsas.core.settings import describe_setting, parse_setting, plain
from balsas.methods.classical.gaussian import Gaussian, Sphericity
from balsas.methods.classical.gmm import Gmm
from balsas.methods.classical.nearest_neighbor import NearestNeighbor
from balsas.methods.classical.template import Template
from balsas.methods.classical.vq import Vq
from balsas.methods.fusion import Fusion
from balsas.methods.gmm_ubm import GmmUbm
from balsas.methods.group_delay.recipe import GroupDelay
from balsas.methods.neural.recipe import Neural
from balsas.methods.phonetic.recipe import PhoneticGmm
from balsas.methods.svm import Svm
from balsas.methods.text.dtw import Dtw
from balsas.methods.text.hmm import HiddenMarkov

AnyRecipe = Recipe | Fusion

RECIPES: dict[str, type[Any]] = {
    recipe.name: recipe
    for recipe in (
        Neural,
        GmmUbm,
        PhoneticGmm,
        Svm,
        GroupDelay,
        Gmm,
        Vq,
        NearestNeighbor,
        Gaussian,
        Sphericity,
        Template,
        Dtw,
        HiddenMarkov,
        Fusion,
    )
}
DEFAULT = Neural.name
BUILT_IN = GmmUbm.name
WORD_CHECKER = Dtw.name


def labels_of(name: str) -> list[str]:
    """What ships calibrated: the method as it is, and as NAME:PRESET."""
    return [name, *(f"{name}:{preset}" for preset in RECIPES[name].presets)]


SHIPPED = [label for name in RECIPES for label in labels_of(name)]


def make_recipe(
    label: str, settings: Mapping[str, Any] | None = None, *, base: Mapping[str, Any] | None = None
) -> AnyRecipe:
    """`label` is NAME or NAME:PRESET. Settings may be given as text, as they are typed.

    They override the preset's, which override `base`.
    """
    name, _, preset = plain(label).partition(":")
    if name not in RECIPES:
        raise UsageError("unknown_method", f"no method {name!r}; choose from {', '.join(RECIPES)}")
    kind = RECIPES[name]
    given = {plain(key).replace("-", "_"): value for key, value in (settings or {}).items()}
    if preset := plain(str(given.pop("preset", preset))):
        if preset not in kind.presets:
            known = f"its presets are {', '.join(kind.presets)}" if kind.presets else "it has none"
            raise UsageError("bad_setting", f"{name} has no preset {preset!r}; {known}")
        given = {**kind.presets[preset], **given}
    given = {**(base or {}), **given}
    recipe: AnyRecipe = kind(**{key: _parse(kind, key, value) for key, value in given.items()})
    parts_of(recipe)
    return recipe


def parts_of(recipe: AnyRecipe) -> list[Recipe]:
    """A fusion's members, or else the recipe itself."""
    if isinstance(recipe, Recipe):
        return [recipe]
    found = [make_recipe(label) for label in recipe.members]
    members = [member for member in found if isinstance(member, Recipe)]
    if not 2 <= len(members) == len(found):
        raise UsageError("bad_setting", "a fusion joins two or more other methods, as in vq+gmm")
    return members


def needs_text(recipe: AnyRecipe) -> bool:
    return any(part.needs.text for part in parts_of(recipe))


def shipped_label(recipe: AnyRecipe) -> str | None:
    """The name under which exactly these settings ship, if they do."""
    return next((label for label in labels_of(recipe.name) if make_recipe(label) == recipe), None)


def settings_of(recipe: AnyRecipe) -> dict[str, Any]:
    return {field.name: getattr(recipe, field.name) for field in fields(recipe)}


def changed_settings(recipe: AnyRecipe, other: AnyRecipe) -> dict[str, Any]:
    return {
        key: value for key, value in settings_of(recipe).items() if getattr(other, key) != value
    }


def unusual_settings(recipe: AnyRecipe) -> dict[str, Any]:
    return changed_settings(recipe, type(recipe)())


def _parse(kind: type[Any], key: str, value: object) -> Any:
    annotations = {field.name: field.type for field in fields(kind)}
    if key not in annotations:
        known = f"its settings are {', '.join(annotations)}" if annotations else "it has none"
        raise UsageError("bad_setting", f"{kind.name} has no setting {key!r}; {known}")
    try:
        return parse_setting(annotations[key], value)
    except ValueError:
        message = f"{key} takes {describe_setting(annotations[key])}; not {value!r}"
        raise UsageError("bad_setting", message) from None
