"""Who spoke when."""

from dataclasses import replace
from pathlib import Path

from balsas.audio.export import export_voices
from balsas.audio.recording import survey
from balsas.audio.source import AudioInput, as_source
from balsas.core.errors import UsageError
from balsas.core.method import Compute
from balsas.core.results import Diarization, DiarizedSpeaker, Turn
from balsas.core.speech import Speech
from balsas.core.turns import bridged
from balsas.diarization.diarizer import Diarizer, Talker
from balsas.formats.files import PathLike, check_output, replacing
from balsas.formats.labels import label_writer, read_labels, recording_id
from balsas.methods.registry import BUILT_IN, DEFAULT
from balsas.system.diarizers import diarizer_for
from balsas.workflows.parallel import count_threads, serial_algebra
from balsas.workflows.selection import number_voices, separate_scenes, usable_speech
from balsas.workflows.systems import open_system_or_built_in

MAX_SPEAKERS = 100


def diarize(
    audio: AudioInput,
    *,
    speakers: int | None = None,
    channel: int | None = None,
    method: str | None = None,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    export: PathLike | None = None,
    exact: bool = False,
    threads: int | None = None,
) -> Diarization:
    """Find the voices, or the given number of `speakers`, and their turns.

    `output` is a label file, `plot` a picture, and `export` a folder for each voice's audio.
    """
    if speakers is not None and not 1 <= speakers <= MAX_SPEAKERS:
        raise UsageError("bad_speaker", f"speakers must be 1 to {MAX_SPEAKERS}, not {speakers}")
    if method not in (None, DEFAULT, BUILT_IN):
        raise UsageError("unknown_method", f"diarize works with {DEFAULT} or {BUILT_IN}")
    _check_outputs(output, plot, export)
    source, compute = as_source(audio), Compute(count_threads(threads), exact)
    with serial_algebra():
        recording = survey(source)
        scenes = separate_scenes(usable_speech(recording, channel))
        # Compiling the quicker graph takes longer than a few minutes of speech do.
        compute = replace(compute, exact=exact or recording.seconds < 180)
        system, warnings = open_system_or_built_in(method, None, None, compute)
        voices = number_voices(_split(diarizer_for(system), scenes, speakers))
    if speakers and len(voices) != speakers:
        warnings.append(f"{source.name}: {len(voices)} voices were found, not {speakers}")

    found = []
    for voice in voices:
        own = voice.speech.channel
        rivals = (other.speech for other in voices if other is not voice)
        starts = sorted(start for one in rivals if one.channel == own for start, _ in one.intervals)
        spans = [
            (a, min(b, round(recording.seconds, 3)))
            for a, b in bridged(voice.speech.intervals, starts)
        ]
        found.append(DiarizedSpeaker(voice.name, own, voice.seconds, spans))
    turns = [Turn(*span, one.name, one.channel) for one in found for span in one.intervals]
    result = Diarization(
        method=system.recipe.name,
        path=source.name,
        sha256=source.sha256(),
        seconds=round(recording.seconds, 3),
        speakers=found,
        turns=sorted(turns, key=lambda turn: turn.start),
        written=[],
        warnings=[*warnings, *recording.warnings],
    )
    written = [Path(path) for path in (output, plot) if path is not None]
    if output is not None:
        with replacing(Path(output)) as file:
            file.write(label_writer(Path(output))(result).encode(errors="backslashreplace"))
    if plot is not None:
        from balsas.report.timeline import plot_timeline

        plot_timeline(Path(plot), result)
    if export is not None:
        stem = recording_id(source.name).strip("<>")[:100]
        paths = [Path(export, f"{stem}-{voice.name}.wav") for voice in voices]
        for scene in scenes:
            own_voices = zip(paths, voices, strict=True)
            export_voices(
                scene,
                {p: v.speech.intervals for p, v in own_voices if v.speech.channel == scene.channel},
            )
        written += paths
    return replace(result, written=[str(path) for path in written])


def _check_outputs(output: PathLike | None, plot: PathLike | None, export: PathLike | None) -> None:
    if output is not None:
        label_writer(Path(output))
        check_output(Path(output), _read_own, "a label file as diarize writes it")
    if plot is not None:
        from balsas.report.figures import check_picture

        check_picture(Path(plot))
    if export is not None:
        Path(export).mkdir(parents=True, exist_ok=True)


def _read_own(path: Path) -> None:
    """Labels that a person has named are work that must not be lost."""
    if not all(label.speaker.startswith("voice-") for label in read_labels(path)):
        raise UsageError("unwritable", str(path))


def _split(diarizer: Diarizer, scenes: list[Speech], count: int | None) -> list[Talker]:
    """With a given count over several channels, the one with the most voices makes it up."""
    if len(scenes) == 1:
        return diarizer.split(scenes[0], count)
    found = [diarizer.split(scene) for scene in scenes]
    if count is not None and count <= len(scenes):  # the rest leaks in from other channels
        return [max(own, key=lambda one: one.speech.condition.speech_seconds) for own in found]
    if count is not None and (excess := sum(map(len, found)) - count):
        index = max(
            range(len(scenes)), key=lambda i: (len(found[i]), scenes[i].condition.speech_seconds)
        )
        found[index] = diarizer.split(scenes[index], max(len(found[index]) - excess, 1))
    return [talker for talkers in found for talker in talkers]
