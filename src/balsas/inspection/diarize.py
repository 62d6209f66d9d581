"""Who spoke when."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from balsas.audio.export import export_voices
from balsas.audio.recording import Recording, read_recording
from balsas.audio.source import AudioInput, as_source
from balsas.core.errors import UsageError
from balsas.core.findings import Code, warnings_of
from balsas.core.method import Compute
from balsas.core.parallel import count_threads, serial_algebra
from balsas.core.reading import Reading, takes_reading
from balsas.core.refusals import naming
from balsas.core.results import Diarization, DiarizedSpeaker, Turn
from balsas.core.speech import Interval
from balsas.core.turns import bridged
from balsas.diarization.voice import Voice
from balsas.formats.drafts import replacing
from balsas.formats.files import PathLike, check_output
from balsas.formats.label import recording_id
from balsas.formats.labels import label_writer, read_labels
from balsas.methods.registry import BUILT_IN, DEFAULT
from balsas.pipeline.analysis import analyse, usable_speech
from balsas.pipeline.diarizers import diarizer_for, diarizer_name
from balsas.pipeline.systems import open_system_or_built_in

MAX_SPEAKERS = 100


@takes_reading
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
    **reading: Unpack[Reading],
) -> Diarization:
    """Find who spoke when in a recording.

    Args:
        audio: The recording.
        speakers: The number of speakers, if it is known.
        channel: Diarize only this channel, from 0.
        method: `neural` or `gmm-ubm`. The default is `neural`, or `gmm-ubm` with a warning if the
            network cannot be had.
        output: A label file to write: `.rttm`, `.TextGrid`, `.txt` (Audacity) or `.json`.
        plot: A `.png`, `.svg` or `.pdf` file in which to draw the timeline.
        export: A folder in which to write each voice's audio as a WAV file.
        exact: Changes nothing: 32-bit arithmetic is always used here.
        threads: The cores to use; all by default.
        **reading: `rate` and `encoding`, for audio without a header.

    Returns:
        The voices, named `voice-N`, their turns, any overlaps, and the files written.

    Raises:
        InputError: The recording is unreadable, or has too little speech.
        UsageError: An option is wrong, or an output cannot be written.
        UnavailableError: A model that was asked for is missing or unusable.
    """
    if speakers is not None and not 1 <= speakers <= MAX_SPEAKERS:
        raise UsageError("bad_speaker", f"speakers must be 1 to {MAX_SPEAKERS}, not {speakers}")
    if method not in (None, DEFAULT, BUILT_IN):
        raise UsageError("unknown_method", f"diarize works with {DEFAULT} or {BUILT_IN}")
    _check_outputs(output, plot, export)
    # In 32 bits whatever is asked, so that a voice's number is the same for every command.
    source, compute = as_source(audio), Compute(count_threads(threads), exact=True)
    with serial_algebra():
        recording = read_recording(source)
        channels = usable_speech(recording, channel)
        system, warnings = open_system_or_built_in(method, None, None, compute)
        split = partial(diarizer_for(system).split, thorough=True)
        with naming(source.name):
            analysis = analyse(recording, channels, split, speakers)
    voices, findings = analysis.voices, [*recording.findings, *analysis.findings]
    if speakers and len(voices) != speakers:
        warnings.append(f"{source.name}: {len(voices)} voices were found, not {speakers}")
    diarized = [
        DiarizedSpeaker(one.name, one.speech.channel, one.seconds, _turns(one, voices, recording))
        for one in voices
    ]
    for own, spans in analysis.unnamed.items() if speakers is None else ():
        diarized.append(DiarizedSpeaker(f"voice-{len(diarized) + 1}", own, 0.0, bridged(spans)))
    turns = [Turn(*span, one.name, one.channel) for one in diarized for span in one.intervals]
    result = Diarization(
        method=system.recipe.name,
        path=source.name,
        sha256=source.sha256(),
        seconds=round(recording.seconds, 3),
        speakers=diarized,
        turns=sorted(turns, key=lambda turn: turn.start),
        written=[],
        warnings=warnings + warnings_of(findings),
        diarizer=diarizer_name(system, analysis.is_segmented),
        overlaps=sorted(
            span for one in findings if one.code is Code.OVERLAP for span in one.intervals
        ),
        findings=findings,
    )
    written = [Path(path) for path in (output, plot) if path is not None]
    if output is not None:
        with replacing(Path(output)) as file:
            file.write(label_writer(Path(output))(result).encode(errors="backslashreplace"))
    if plot is not None:
        from balsas.inspection.timeline_plot import plot_timeline

        plot_timeline(Path(plot), result)
    if export is not None:
        stem = recording_id(source.name).strip("<>")[:100]
        paths = [Path(export, f"{stem}-{voice.name}.wav") for voice in voices]
        for whole in channels:
            spans_of = {
                path: voice.speech.intervals
                for path, voice in zip(paths, voices, strict=True)
                if voice.speech.channel == whole.channel
            }
            export_voices(whole, spans_of)
        written += paths
    return replace(result, written=[str(path) for path in written])


def _check_outputs(output: PathLike | None, plot: PathLike | None, export: PathLike | None) -> None:
    if output is not None:
        label_writer(Path(output))
        check_output(Path(output), _read_own, "a label file as diarize writes it")
    if plot is not None:
        from balsas.formats.figures import check_picture

        check_picture(Path(plot))
    if export is not None:
        Path(export).mkdir(parents=True, exist_ok=True)


def _read_own(path: Path) -> None:
    """Refuse to overwrite a label file in which a person has named the speakers."""
    if not all(label.speaker.startswith("voice-") for label in read_labels(path)):
        raise UsageError("unwritable", str(path))


def _turns(voice: Voice, voices: list[Voice], recording: Recording) -> list[Interval]:
    """Return a voice's turns, bridging short pauses unless a voice of its channel starts there."""
    rivals = (
        one for one in voices if one is not voice and one.speech.channel == voice.speech.channel
    )
    starts = sorted(start for one in rivals for start, _ in one.turns)
    return [(a, min(b, round(recording.seconds, 3))) for a, b in bridged(voice.turns, starts)]
