"""Every method by name. Adding one takes its module and an entry here."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any

from balsas.core.errors import UsageError
from balsas.core.method import Recipe
from balsas.core.settings import describe_setting, parse_setting, plain
from balsas.methods.fusion import Fusion

AnyRecipe = Recipe | Fusion

# Imported on first use: all of them together would add a tenth to a comparison's time.
_PLACES = {
    "neural": "neural.recipe:Neural",
    "gmm-ubm": "gmm_ubm:GmmUbm",
    "phonetic-gmm": "phonetic.recipe:PhoneticGmm",
    "svm": "svm:Svm",
    "group-delay": "group_delay.recipe:GroupDelay",
    "gmm": "classical.gmm:Gmm",
    "vq": "classical.vq:Vq",
    "nearest-neighbor": "classical.nearest_neighbor:NearestNeighbor",
    "gaussian": "classical.gaussian:Gaussian",
    "sphericity": "classical.gaussian:Sphericity",
    "template": "classical.template:Template",
    "dtw": "text.dtw:Dtw",
    "hmm": "text.hmm:HiddenMarkov",
    "fusion": "fusion:Fusion",
}
NAMES = tuple(_PLACES)  # that ship calibrated
_PLACES["vectors"] = "vectors:Vectors"
DEFAULT, BUILT_IN, WORD_CHECKER = "neural", "gmm-ubm", "dtw"
WORD_FREQUENCY = "word-frequency"  # has no recipe, as it reads transcripts: see `balsas.words`


def recipe_class(name: str) -> type[Any]:
    if name == WORD_FREQUENCY:
        raise needs_audio()
    if name not in _PLACES:
        names = ", ".join([*NAMES, WORD_FREQUENCY])
        raise UsageError("unknown_method", f"no method {name!r}; choose from {names}")
    kind: type[Any] = resolve_name(f"balsas.methods.{_PLACES[name]}")
    return kind


def needs_audio() -> UsageError:
    return UsageError(
        "needs_audio",
        f"{WORD_FREQUENCY} reads transcripts, and works only by itself, in compare, score, "
        "evaluate and train; this needs a method for audio",
    )


def labels_of(name: str) -> list[str]:
    """Return a method's labels that ship calibrated: NAME, and each NAME:PRESET."""
    return [name, *(f"{name}:{preset}" for preset in recipe_class(name).presets)]


def shipped_labels() -> list[str]:
    return [label for name in NAMES for label in labels_of(name)]


def make_recipe(
    label: str, settings: Mapping[str, Any] | None = None, *, base: Mapping[str, Any] | None = None
) -> AnyRecipe:
    """Build the recipe for `label`, which is NAME or NAME:PRESET.

    `settings` may be text, as typed. They override the preset's, which override `base`.
    """
    name, _, preset = plain(label).partition(":")
    kind = recipe_class(name)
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
    found += [make_recipe(DEFAULT, {"network": name}) for name in recipe.networks]
    members = [member for member in found if isinstance(member, Recipe)]
    if not 2 <= len(members) == len(found):
        raise UsageError("bad_setting", "a fusion joins two or more other methods, as in vq+gmm")
    return members


def with_networks(
    label: str, settings: Mapping[str, Any] | None, networks: Sequence[str]
) -> dict[str, Any]:
    """Add `--network` to the settings: as `neural`'s network, or as more members of a fusion."""
    name = plain(label).partition(":")[0]
    if networks and name != Fusion.name and (name != DEFAULT or len(networks) > 1):
        raise UsageError("bad_option", f"--network goes once with {DEFAULT}, or with fusion")
    more = {"networks": [*networks]} if name == Fusion.name else {"network": "".join(networks)}
    return {**(settings or {}), **(more if networks else {})}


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
