"""The relevant population: chosen by the examiner's filter, checked, and hashed."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from balsas.audio.source import hash_of
from balsas.case.case_file import Case, bad_key
from balsas.case.results import PopulationRecord
from balsas.core.errors import InputError
from balsas.core.reading import reading_as
from balsas.formats.population import Utterance, plain_sex, read_population
from balsas.formats.tables import heading
from balsas.training.takes import Session, group_sessions

LEAST_RETURNING, AMPLE_RETURNING = 20, 30


@dataclass(frozen=True)
class Population:
    sessions: list[Session]
    files: dict[str, dict[str, str]]  # each one's hash and labels, by its path in the population
    record: PopulationRecord
    transcripts: list[Utterance]  # for a second opinion


def choose_population(case: Case, case_path: Path, locate: Callable[[str], Path]) -> Population:
    path = locate(case.population)
    with reading_as({"text_encoding": case.text_encoding}):
        chosen = read_population(path)
    for key, values in (case.filter or {}).items():
        chosen = _filtered(chosen, key, values, case_path)
    _check_sexes(case, case_path, {one.sex for one in chosen})
    # Files without a session may all be of one occasion.
    sessions = group_sessions(replace(one, session=one.session or "?") for one in chosen)
    visits = Counter(session.speaker for session in sessions)
    check_returning(path, visits)
    folder = path if path.is_dir() else path.parent
    rows = [
        (
            _name(one, folder),
            {
                "sha256": hash_of(one.path) or "missing",
                "speaker": one.speaker,
                "session": _session(one, folder),
                "sex": one.sex,
            },
        )
        for one in chosen
    ]
    _refuse_copies(path, rows)
    files, transcripts = dict(rows), list[Utterance]()
    if case.asks_for_words and case.transcripts:
        transcripts = _transcripts(case, case_path, place := locate(case.transcripts))
        for one in transcripts:
            name = f"transcripts/{_name(one, place if place.is_dir() else place.parent)}"
            files[name] = {"sha256": hash_of(one.path) or "missing", "speaker": one.speaker}
    record = PopulationRecord(
        case.population,
        hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest(),
        case.population_description,
        case.filter or {},
        sorted({one.sex for one in chosen}),
        len(visits),
        sum(count > 1 for count in visits.values()),
        len(sessions),
        len(dict(rows)),
    )
    # A Kaldi folder's sessions are named by paths, which must not seed anything.
    named = [replace(one, name=_session(one.utterances[0], folder)) for one in sessions]
    return Population(named, files, record, transcripts)


def _transcripts(case: Case, case_path: Path, path: Path) -> list[Utterance]:
    """The population's transcripts, by those of the filter's columns that their manifest has."""
    from balsas.words.population import list_transcripts  # most cases have none

    with reading_as({"text_encoding": case.text_encoding}):
        chosen = list_transcripts(path)
    columns = {*chosen[0].traits, *(("sex", "gender") if chosen[0].sex else ())} - {
        "speaker",
        "session",
    }
    for key, values in (case.filter or {}).items():
        chosen = _filtered(chosen, key, values, case_path) if heading(key) in columns else chosen
    return chosen


def check_returning(path: object, visits: Mapping[str, int], how: str = "") -> None:
    """Refuse a population in which too few speakers have two or more sessions."""
    if (returning := sum(count > 1 for count in visits.values())) < LEAST_RETURNING:
        raise InputError(
            "bad_population",
            f"{path}: {returning} of {len(visits)} speakers have two recording sessions{how}, and "
            f"validation needs {LEAST_RETURNING}; add {LEAST_RETURNING - returning} more, as "
            "speaker/session/files or with a `session` column",
        )


def _check_sexes(case: Case, path: Path, sexes: set[str]) -> None:
    """Refuse a population of mixed or unknown sex, unless the examiner's filter asks for it.

    A mix must be the examiner's own statement, not a by-product of another filter.
    """
    keys = {*map(heading, case.filter or ())}
    is_stated = case.filter is not None and (not keys or sexes == {""} or keys & {"sex", "gender"})
    if not is_stated and (len(sexes) > 1 or "" in sexes):
        mix = "does not say every speaker's sex" if "" in sexes else "is of mixed sex"
        cause = f'the population {mix}; expected a filter such as {{ sex = "m" }}, or {{}} for all'
        raise bad_key(path, "filter", cause)


def _refuse_copies(path: Path, rows: list[tuple[str, dict[str, str]]]) -> None:
    firsts: dict[str, tuple[str, dict[str, str]]] = {}
    for name, own in rows:
        if own["sha256"] != "missing" and not name.endswith("]"):  # segments share their file
            first, other = firsts.setdefault(own["sha256"], (name, own))
            if other != own:
                cause = f"{first} and {name} are one recording, but in two sessions"
                raise InputError("bad_population", f"{path}: {cause}")


def _filtered(found: list[Utterance], key: str, values: list[str], case: Path) -> list[Utterance]:
    is_sex = (column := heading(key)) in ("sex", "gender")

    def value_of(one: Utterance) -> str:
        labels = {"speaker": one.speaker, "session": one.session, **one.traits}
        return one.sex if is_sex else labels.get(column, "").casefold()

    wanted = {plain_sex(value.strip()) if is_sex else value.strip().casefold() for value in values}
    present = sorted({value_of(one) for one in found} - {""})
    if not present:
        raise bad_key(case, f"filter.{key}", "expected a column that the population has")
    if missing := wanted - set(present):
        cause = f"nobody has {min(missing)!r}; expected one of {', '.join(present[:20])}"
        raise bad_key(case, f"filter.{key}", cause)
    return [one for one in found if value_of(one) in wanted]


def _name(utterance: Utterance, folder: Path) -> str:
    span = "" if utterance.end == float("inf") else f" [{utterance.start:g}, {utterance.end:g}]"
    return _within(utterance.path, folder) + span


def _session(utterance: Utterance, folder: Path) -> str:
    is_folder = utterance.session == str(utterance.path.parent)
    return _within(utterance.path.parent, folder) if is_folder else utterance.session


def _within(path: Path, folder: Path) -> str:
    """Spell a path relative to the population's folder, so that the folder may be moved."""
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
