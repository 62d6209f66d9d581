"""Options that several commands share, each with one spelling."""

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import balsas
from balsas.core.reading import takes_reading
from balsas.core.settings import parse_pairs

Method = Annotated[
    str | None, Option("--method", metavar="NAME", help="See `balsas methods`; neural by default.")
]
SystemFile = Annotated[
    Path | None, Option("--system", metavar="FILE", help="A system made by `balsas train`.")
]
Network = Annotated[
    Path | None,
    Option("--network", metavar="FILE", help="An ONNX network, or its TOML description."),
]
Networks = Annotated[
    list[Path] | None,
    Option("--network", metavar="FILE", help="An ONNX network or its description; repeatable."),
]
Embeddings = Annotated[
    Path | None,
    Option("--embeddings", metavar="FILE", help="Vectors (.npz or .ark) in place of audio."),
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the method.")
]
Text = Annotated[
    str | None, Option("--text", help="The phrase or digits that the questioned speech must say.")
]
KnownText = Annotated[
    str | None, Option("--known-text", help="What the known speech says, if it is not --text.")
]
TextMethod = Annotated[
    str | None, Option("--text-method", metavar="NAME", help="What checks the words: dtw or hmm.")
]
Raw = Annotated[bool, Option("--raw", help="Use the method's own value, not the llr.")]
KnownChannel = Annotated[
    int | None, Option("--known-channel", min=0, help="The known speaker's channel, from 0.")
]
QuestionedChannel = Annotated[
    int | None, Option("--questioned-channel", min=0, help="Score only this channel, from 0.")
]
KnownSpeaker = Annotated[
    str | None, Option("--known-speaker", metavar="NAME", help="The known voice's number or label.")
]
KnownSpeakers = Annotated[
    list[str] | None,
    Option("--known-speaker", metavar="NAME", help="The known voice's number or label."),
]
KnownLabelFiles = Annotated[
    list[str] | None,
    Option("--known-labels", metavar="FILE", help="RTTM, TextGrid or Audacity labels."),
]
QuestionedSpeaker = Annotated[
    str | None, Option("--questioned-speaker", metavar="NAME", help="Score only this voice.")
]
KnownLabels = Annotated[
    Path | None, Option("--known-labels", metavar="FILE", help="RTTM that says who talks when.")
]
QuestionedLabels = Annotated[
    Path | None, Option("--questioned-labels", metavar="FILE", help="Who talks when, if you know.")
]
GalleryFile = Annotated[Path, Argument(help="The gallery's file.")]
ArchiveFile = Annotated[Path, Argument(help="The archive's file.")]
Name = Annotated[str, Argument(help="The speaker's name.")]
Metadata = Annotated[
    list[str] | None, Option("--meta", metavar="KEY=VALUE", help="Metadata; repeatable.")
]
FalseAccept = Annotated[
    str, Option("--false-accept", metavar="RATE", help="Of impostors: 0.001, or 0.1%.")
]
WatchLists = Annotated[
    list[str] | None,
    Option("--watch-list", metavar="NAME[=RATE]", help="Search only this; repeatable."),
]
Force = Annotated[bool, Option("--force", help="Even if a voice or a name seems to be a mistake.")]
OnePerson = Annotated[
    bool, Option("--force", help="Pool the known recordings even if they sound like two people.")
]
Threads = Annotated[int | None, Option("--threads", min=1, help="Cores to use; all by default.")]
Exact = Annotated[bool, Option("--exact", help="Use 32-bit arithmetic throughout.")]
AlwaysExact = Annotated[bool, Option("--exact", help="Always on for this command.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


AudioRoot = Annotated[
    Path | None,
    Option("--audio-root", metavar="DIR", help="What the list's paths are relative to."),
]
_READING = {
    "rate": Annotated[
        int | None, Option("--rate", metavar="HZ", min=1, help="Of audio without a header.")
    ],
    "encoding": Annotated[
        str | None,
        Option("--encoding", metavar="NAME", help="Of audio without a header: mulaw, alaw, s16le."),
    ],
    "text_encoding": Annotated[
        str | None,
        Option("--text-encoding", metavar="NAME", help="Of lists and labels, such as cp1257."),
    ],
}


def reading_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that say how to read its files."""
    own, run = signature(command), takes_reading(command)
    more = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _READING.items()
    ]
    run.__signature__ = own.replace(parameters=[*own.parameters.values(), *more])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, **_READING}
    return run


def preload(threads: int | None, *, exact: bool = True) -> None:
    """Start loading the network, before the command imports its product."""
    from balsas.core.parallel import count_threads
    from balsas.methods.neural import trunks

    trunks.preload(count_threads(threads), exact=exact)


def open_gallery(
    path: Path,
    method: str | None,
    system: Path | None,
    settings: list[str] | None,
    threads: int | None,
    *,
    exact: bool = True,
) -> "balsas.Gallery":
    chosen = parse_pairs(settings)
    preload(threads, exact=exact)
    return balsas.Gallery(
        path, method=method, system=system, settings=chosen, exact=exact, threads=threads
    )
