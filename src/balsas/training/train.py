"""`train`: fitting a system to the user's own population of speakers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

from balsas.audio.decoding import read_mono
from balsas.audio.detector import shipped_detector
from balsas.audio.source import as_source
from balsas.backend.fitting import Validation
from balsas.core.arrays import Array
from balsas.core.errors import InputError, UsageError
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, serial_algebra
from balsas.core.progress import Progress, silent
from balsas.core.reading import Reading, takes_reading
from balsas.core.results import Result
from balsas.formats.files import PathLike, check_output, names_of
from balsas.formats.npz import read_npz
from balsas.formats.population import Utterance, read_population, recordings_under
from balsas.methods.registry import DEFAULT, WORD_FREQUENCY, make_recipe, needs_text, with_networks
from balsas.pipeline.systems import Settings, naming_remedies
from balsas.simulation.chain import Surroundings
from balsas.simulation.rooms import from_direct_path
from balsas.system.storage import save_system
from balsas.training.systems import fit_systems
from balsas.training.takes import Augmenter, group_sessions
from balsas.training.vectors import fit_on_vectors
from balsas.words.dispatch import refuse_options, takes_transcripts

_MAX_NOISE_SECONDS = 30
_MAX_NOISE_CLIPS = 500
_USELESS_CLLR = 0.95


@dataclass(frozen=True)
class Training(Result):
    method: str
    system: str  # its fingerprint
    path: str
    speakers: int
    sessions: int
    validation: dict[str, Validation]  # by band
    warnings: list[str]


@takes_reading
def train(
    population: PathLike,
    output: PathLike,
    *,
    method: str | None = None,
    settings: Settings | None = None,
    network: PathLike | Iterable[PathLike] = (),
    embeddings: PathLike | None = None,
    noise: PathLike | None = None,
    rooms: PathLike | None = None,
    simulate: bool = True,
    exact: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
    **reading: Unpack[Reading],
) -> Training:
    """Fit a method's background model, cohort and calibration, and save them as a system.

    Args:
        population: A folder or a manifest of recordings, labelled by speaker and session; of
            transcripts, for `word-frequency`.
        output: The system file to write. Only an earlier system is overwritten.
        method: A name from `list_methods`; `neural` by default.
        settings: Changes to the method's settings, by name.
        network: ONNX networks or their TOML descriptions, in place of the default one.
        embeddings: An `.npz` or Kaldi `.ark` file of the population's vectors, in place of a method
            and of simulation.
        noise: A folder of recorded noises, to use beside the synthetic ones.
        rooms: A folder of measured impulse responses, to use beside the synthetic ones.
        simulate: Pass most takes through random rooms, noises and codecs.
        exact: Use 32-bit arithmetic throughout.
        threads: The cores to use; all by default.
        progress: Called with a task's name, the steps done and their total.
        **reading: `rate` and `encoding`, for audio without a header; `text_encoding`, for lists and
            label files.

    Returns:
        The system's fingerprint, and its validation figures for each band.

    Raises:
        InputError: The population is unreadable, too few of its speakers have two sessions, or they
            cannot be told apart.
        UsageError: An option is wrong, or the output cannot be written.
        UnavailableError: The network cannot be had.
    """
    if takes_transcripts(method):
        refuse_options(settings=settings, network=names_of(network), embeddings=embeddings)
        refuse_options(noise=noise, rooms=rooms)
        return _train_on_transcripts(Path(population), Path(output), progress)
    if embeddings is not None and (method or settings or network or noise or rooms):
        raise UsageError(
            "bad_option", "--embeddings takes the place of a method, and of simulation"
        )
    recipe = make_recipe(
        method or DEFAULT, with_networks(method or DEFAULT, settings, names_of(network))
    )
    compute = Compute(count_threads(threads), exact)
    check_output(Path(output), partial(read_npz, kind="system"), "a system")
    utterances = read_population(Path(population), needs_audio=embeddings is None)
    if needs_text(recipe) and (bare := next((u for u in utterances if not u.text), None)):
        message = (
            f"{population}: {recipe.name} needs a `text` column that says what is in every file"
        )
        raise InputError("bad_population", f"{message}, and {bare.path} has none")
    sessions = group_sessions(utterances)
    warnings: list[str] = []
    noises = read_noises(Path(noise), warnings.append) if noise else []
    around = Surroundings(noises, read_rooms(Path(rooms), warnings.append) if rooms else [])
    augmenter = Augmenter(shipped_detector(), around, simulate, warnings.append)
    try:
        with naming_remedies(), serial_algebra():
            if embeddings is not None:
                fitted = fit_on_vectors(Path(embeddings), sessions, warnings.append)
            else:
                (fitted,) = fit_systems([recipe], sessions, augmenter, compute, progress)
    except InputError as error:
        example = (
            f" ({len(set(warnings))} files unusable, e.g. {min(warnings)})" if warnings else ""
        )
        raise InputError(error.code, f"{population}: {error}{example}") from error
    if all(validation.cllr > _USELESS_CLLR for validation in fitted.validations.values()):
        message = f"{population}: its speakers could not be told apart; check the speaker labels"
        raise InputError("bad_population", message)
    return Training(
        method=fitted.system.recipe.name,
        system=save_system(Path(output), fitted.system),
        path=str(output),
        speakers=len({session.speaker for session in sessions}),
        sessions=len(sessions),
        validation=fitted.validations,
        warnings=[*_missing_labels(utterances), *sorted(set(warnings))],
    )


def _train_on_transcripts(path: Path, output: Path, progress: Progress) -> Training:
    from balsas.words.fitting import fit_and_save

    check_output(output, partial(read_npz, kind="system"), "a system")
    system, validation, population = fit_and_save(path, output, progress)
    return Training(
        method=WORD_FREQUENCY,
        system=system.fingerprint,
        path=str(output),
        speakers=len({session.speaker for session in population.sessions}),
        sessions=len(population.sessions),
        validation=validation,
        warnings=[*_missing_labels(population.utterances), *population.warnings],
    )


def _missing_labels(utterances: list[Utterance]) -> Iterator[str]:
    if not all(utterance.session for utterance in utterances):
        yield "no sessions are given, so each file counts as a separate occasion"
    if not all(utterance.sex for utterance in utterances):
        yield "no sex is given, so the ratios weigh a speaker against people of either sex"


def read_noises(folder: Path, warn: Callable[[str], None]) -> list[Array]:
    files = recordings_under(folder)
    clips = []
    for file in files[:: len(files) // _MAX_NOISE_CLIPS + 1]:
        try:
            clips.append(read_mono(as_source(file), end=_MAX_NOISE_SECONDS))
        except InputError as error:
            warn(str(error))
    if not clips:
        raise InputError("not_audio", f"{folder}: holds no recordings")
    return clips


def read_rooms(folder: Path, warn: Callable[[str], None]) -> list[Array]:
    """Read measured impulse responses from a folder, each from its direct path on."""
    return [from_direct_path(clip) for clip in read_noises(folder, warn)]
