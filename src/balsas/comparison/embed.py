"""`embed`: a vector for each recording, or for each voice in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from balsas.audio.source import AudioInput, as_source, each_recording
from balsas.core.arrays import Array
from balsas.core.errors import BalsasError, InputError, UsageError
from balsas.core.findings import warnings_of
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, map_in_order, serial_algebra
from balsas.core.progress import Progress, silent, tracked
from balsas.core.reading import Reading, takes_reading
from balsas.formats.embeddings import check_suffix, read_embeddings, write_embeddings
from balsas.formats.files import PathLike, check_output
from balsas.pipeline.embeddings import as_embeddings, network_of
from balsas.pipeline.exhibits import open_file
from balsas.pipeline.roles import Part, Role
from balsas.pipeline.systems import naming_remedies, open_raw
from balsas.pipeline.voices import one_take
from balsas.system.base import System
from balsas.system.voiceprint import VoiceFeatures


@dataclass(frozen=True)
class Embedded:
    """Unit vectors, a row for each name. A refused recording has none."""

    names: list[str]
    vectors: Array
    refusals: list[BalsasError]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: everything but the vectors."""
        refusals = [error.to_dict()["error"] for error in self.refusals]
        return {
            "names": self.names,
            "dimensions": self.vectors.shape[1],
            "refusals": refusals,
            "warnings": self.warnings,
        }


@takes_reading
def embed(
    audio: AudioInput | Iterable[AudioInput],
    output: PathLike | None = None,
    *,
    network: PathLike | None = None,
    system: PathLike | None = None,
    each_voice: bool = False,
    exact: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
    **reading: Unpack[Reading],
) -> Embedded:
    """Turn recordings into speaker embeddings.

    Args:
        audio: One recording or several.
        output: An `.npz` or Kaldi `.ark` file to write.
        network: An ONNX network or its TOML description, in place of the default one.
        system: A trained system, whose network is then used.
        each_voice: Give each voice a vector, named `RECORDING#voice-N`. Otherwise a recording
            with several voices is refused.
        exact: Use 32-bit arithmetic throughout.
        threads: The cores to use; all by default.
        progress: Called with a task's name, the steps done and their total.
        **reading: `rate` and `encoding`, for audio without a header.

    Returns:
        The names and vectors, and the reason for each recording that has none.

    Raises:
        InputError: No recording gave a vector.
        UsageError: The output cannot be written, or the system has no single vector.
        UnavailableError: The network is missing or does not fit its description.
    """
    if not (sources := each_recording(audio)):
        raise UsageError("bad_audio_argument", "at least one recording is needed")
    if output is not None:
        check_suffix(Path(output))
        check_output(Path(output), read_embeddings, "a file of vectors")
    compute = Compute(count_threads(threads), exact)
    voices, refusals, warnings = dict[str, VoiceFeatures](), list[BalsasError](), list[str]()
    with naming_remedies("pass --network"), serial_algebra():
        opened = open_raw(None, system, None, compute, lambda: iter(()), network)
        maker = network_of(opened)
        done = map_in_order(
            partial(_voices, opened, each_voice), enumerate(sources, 1), compute.threads
        )
        for own, noticed in tracked(done, len(sources), "Embedding", progress):
            if isinstance(own, BalsasError):
                refusals.append(own)
            else:
                voices |= own
                warnings += noticed
    if not voices:
        raise refusals[0]
    found = as_embeddings(Path(output or ""), [*voices], [*voices.values()], maker)
    if output is not None:
        write_embeddings(found)
    return Embedded(found.names, found.vectors, refusals, list(dict.fromkeys(warnings)))


def _voices(
    system: System, each_voice: bool, numbered: tuple[int, AudioInput]
) -> tuple[dict[str, VoiceFeatures] | BalsasError, list[str]]:
    """Return one recording's features by name, or its error; and any warnings."""
    number, audio = numbered
    try:
        source = as_source(audio)
        name = f"<audio {number}>" if source.name.startswith("<") else source.name
        found = open_file(
            system, source, Role(Part.SEARCHED if each_voice else Part.KNOWN)
        ).analyse()
        if each_voice:
            names, features = [f"{name}#{one.name}" for one in found.voices], found.features
        else:
            names, features = [name], [one_take(name, found.voices, found.features, system)]
        return dict(zip(names, features, strict=True)), warnings_of(found.findings)
    except InputError as error:
        message = error.message
        if error.code == "several_voices":
            message = f"{name}: holds more than one voice; pass --each-voice"
        return InputError(error.code, message), []
