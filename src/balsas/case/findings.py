"""Computing a case's findings from its exhibits and population. Nothing here writes files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from balsas.backend.evidence import LogRatios, any_of
from balsas.backend.matched import score_together
from balsas.case import exhibits
from balsas.case.bench import Bench, figures_of, simulation_flags
from balsas.case.case_file import Case, ExhibitEntry, bad_key
from balsas.case.exhibits import Exhibit
from balsas.case.population import AMPLE_RETURNING, Population
from balsas.case.rendering import Renderer
from balsas.case.results import CaseValidation, Finding, Flag
from balsas.case.validation import Validated
from balsas.core.errors import InputError, UsageError
from balsas.core.method import Compute
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress
from balsas.core.reading import reading_as
from balsas.core.speech import Speech
from balsas.core.verbal import band_of, two_figures
from balsas.methods.neural.recipe import Neural
from balsas.methods.registry import (
    AnyRecipe,
    make_recipe,
    needs_text,
    parts_of,
    unusual_settings,
    with_networks,
)
from balsas.simulation.matching import CODEC_NAMES
from balsas.system.base import System
from balsas.system.calibrated import Calibrated

Locate = Callable[[str], Path]  # from a path as the case file has it
MOST_CLLR = 0.9  # for the upper end of its interval

_LEAST_TRUST, _NOTABLE_DOUBT = 0.5, 0.85


class CaseExhibits(NamedTuple):
    known: list[Exhibit]
    questioned: list[Exhibit]
    usable: list[Exhibit]  # of the known
    screen: Calibrated


class Answer(NamedTuple):
    llr: float
    score: float
    bounded: bool
    trust: float
    voices: dict[str, float]


def recipes_of(case: Case, path: Path) -> list[AnyRecipe]:
    """Return the recipes of the case's method and then of its second opinions.

    It also checks the names of networks and codecs, which the case file's schema does not know.
    """
    try:
        chosen = with_networks(case.method, case.settings, case.network)
    except UsageError as error:
        raise bad_key(path, "network", error) from None
    asked = [("method", case.method, None), ("settings", case.method, chosen)]
    recipes = []
    for key, label, settings in [
        *asked,
        *(("second_opinions", x, None) for x in case.second_opinions),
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
    return list(dict.fromkeys(recipes[1:]))


def needs_network(recipes: Sequence[AnyRecipe]) -> bool:
    return any(part == Neural() for recipe in recipes for part in parts_of(recipe))


def other_networks(recipes: Sequence[AnyRecipe]) -> list[str]:
    """List the networks besides the default one, as the case file names them."""
    parts = (part for recipe in recipes for part in parts_of(recipe))
    return list(dict.fromkeys(p.network for p in parts if isinstance(p, Neural) and p.network))


def examine_exhibits(case: Case, locate: Locate, screen: Calibrated, threads: int) -> CaseExhibits:
    """Decode, diarize and check all of a case's exhibits.

    `screen` is the shipped system that does so. It gives none of the reported ratios.
    """

    def submit(job: tuple[str, ExhibitEntry]) -> exhibits.Submitted:
        name, entry = job
        labels = locate(entry.labels) if entry.labels else None
        with reading_as(
            {"rate": entry.rate, "encoding": entry.encoding, "text_encoding": case.text_encoding}
        ):
            return exhibits.submit(name, entry, locate(entry.path), labels, screen)

    sides = ("K", case.known), ("Q", case.questioned)
    jobs = [(f"{side}{n}", entry) for side, entries in sides for n, entry in enumerate(entries, 1)]
    submitted = list(map_in_order(submit, jobs, threads))
    pairs = zip(submitted, exhibits.pair_exhibits(submitted), strict=True)
    found = list(map_in_order(lambda pair: exhibits.examine(*pair, screen), pairs, threads))
    known, questioned = found[: len(case.known)], found[len(case.known) :]
    return CaseExhibits(
        known, questioned, exhibits.distinct_known(known, screen, case.force), screen
    )


def find(
    case: Case,
    recipes: Sequence[AnyRecipe],
    examined: CaseExhibits,
    population: Population,
    renderer: Renderer,
    compute: Compute,
    progress: Progress,
) -> Iterator[tuple[Finding, Validated | None]]:
    """Yield a finding for each questioned exhibit and recipe, with its validation if it has one."""
    targets, pilots = None, None
    for exhibit in examined.questioned:
        flags = exhibits.flags_of(examined.usable or examined.known, True) + exhibits.flags_of(
            [exhibit], False
        )
        blank = [
            Finding(
                exhibit.id,
                one.name,
                unusual_settings(one),
                one is not recipes[0],
                "unsuitable",
                flags,
            )
            for one in recipes
        ]
        is_short = any(flag.code == "too_little_speech" for flag in flags)
        if is_short or exhibits.share_a_distortion(examined.screen, examined.usable, exhibit):
            flags += [] if is_short else [Flag("shared_distortion", exhibit.id)]
            yield from ((finding, None) for finding in blank)
            continue
        pilots = pilots or renderer.pilots(population.sessions)
        targets = targets or [renderer.target(one, pilots) for one in examined.usable]
        target = renderer.target(exhibit, pilots)
        bench = Bench(
            case.population, population.sessions, renderer, targets, target, compute, progress
        )
        results, simulations = bench.validate(recipes)
        flags += simulation_flags([*targets, target], simulations)
        for finding, result in zip(blank, results, strict=True):
            if isinstance(result, InputError):
                renderer.warn(f"{finding.method}: {case.population}: {result}")
                yield (
                    replace(
                        finding, outcome="not_validated", flags=[*flags, Flag("no_validation")]
                    ),
                    None,
                )
            else:
                validation = figures_of(result, len(exhibit.used), simulations)
                yield _conclude(case, finding, result, validation, examined.usable, exhibit), result


def compare_exhibits(
    system: System, validation: CaseValidation, known: list[Exhibit], exhibit: Exhibit
) -> Answer:
    """Score a questioned exhibit against the known ones with the system fitted for the case."""
    names = (voice.name for voice in exhibit.record().voices)
    voices = {name: used.speech for name, used in zip(names, exhibit.used, strict=False)}
    return compare_speech(system, validation, [one.used[0].speech for one in known], voices)


def compare_speech(
    system: System, validation: CaseValidation, known: list[Speech], voices: dict[str, Speech]
) -> Answer:
    enrolment = system.enrol(system.pool([*map(system.analyse, known)]))
    probes = (system.prepare(system.analyse(speech)) for speech in voices.values())
    each = total = LogRatios(*np.hstack([system.score([enrolment], probe) for probe in probes]))
    if len(voices) > 1:
        joint, bounds = np.array(validation.joint), np.array(validation.bounds)
        total = score_together(any_of(each.score[:, None]), joint, bounds)
    return Answer(
        float(total.llr[0]),
        float(total.score[0]),
        bool(total.at_bound[0]),
        float(each.trust.min()),
        dict(zip(voices, each.llr.tolist(), strict=True)),
    )


def _conclude(
    case: Case,
    finding: Finding,
    validated: Validated,
    validation: CaseValidation,
    known: list[Exhibit],
    exhibit: Exhibit,
) -> Finding:
    """Complete a finding with its ratio, unless the validation is poor or does not cover it."""
    flags = [*finding.flags]
    if validation.returning_speakers < AMPLE_RETURNING:
        flags.append(Flag("small_population", value=validation.returning_speakers))
    finding = replace(finding, outcome="not_validated", flags=flags, validation=validation)
    if (worst := validation.intervals["cllr"][1]) >= MOST_CLLR:
        return replace(finding, flags=[*flags, Flag("poor_validation", value=worst)])
    try:
        answer = compare_exhibits(validated.system, validation, known, exhibit)
    except InputError:
        return replace(finding, outcome="unsuitable", flags=[*flags, Flag("method_refuses")])
    if answer.trust < _LEAST_TRUST:
        return replace(finding, flags=[*flags, Flag("outside_validation")])
    return replace(
        finding,
        outcome="ratio",
        flags=flags + [Flag("weakened")] * (answer.trust < _NOTABLE_DOUBT),
        llr=answer.llr,
        score=answer.score,
        bounded=answer.bounded,
        ratio=two_figures(answer.llr),
        band=band_of(answer.llr, case.scale),
        voices=answer.voices,
    )
