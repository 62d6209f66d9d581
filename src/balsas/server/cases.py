"""A case as a job: its case file, written from a form, and its run."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from fastapi import UploadFile

from balsas.audio.decoding import decode_tracks
from balsas.audio.source import MediaSource
from balsas.case.case_file import toml_text
from balsas.case.results import CaseResult
from balsas.core.errors import BalsasError
from balsas.core.settings import one_for_each, parse_pairs
from balsas.server.forms import CaseForm
from balsas.server.job import Job
from balsas.server.marks import parse_marks
from balsas.server.uploads import Uploads, without_folder

_CASE = "case.toml"
_COPIED = {"title", "population_description", "examiner", "question", "second_opinions", "scale"}
_SIGNED = {"reference", "qualifications", "listening_notes", "declaration", "signature"}


def write_case(
    form: CaseForm, uploads: Uploads, population: Path, method: str | None, folder: Path
) -> None:
    """Save the exhibits and write a case file for them. Every path in it is the server's own."""

    def exhibits(
        side: str, files: list[UploadFile], speakers: list[str], marks: list[str]
    ) -> list[dict[str, object]]:
        choices = zip(
            files,
            one_for_each(speakers, len(files), f"`{side}_speaker`"),
            one_for_each(marks, len(files), f"`{side}_marks`"),
            strict=True,
        )
        return [
            {
                "path": uploads.save_in(upload, folder / side).relative_to(folder).as_posix(),
                "speaker": speaker,
                "intervals": marked and [[*map(_time, span)] for span in parse_marks(marked)],
            }
            for upload, speaker, marked in choices
        ]

    (folder / "populations").mkdir()
    (folder / "populations" / form.population).symlink_to(population)
    wanted = defaultdict(list)
    for pair in (pair for pair in form.filter if pair != "everyone"):
        ((key, value),) = parse_pairs([pair], "filter").items()
        wanted[key].append(value)
    propositions = {"same": form.same, "different": form.different}
    table = {
        **form.model_dump(include=_COPIED | _SIGNED),
        "known": exhibits("known", form.known, form.known_speaker, form.known_marks),
        "questioned": exhibits(
            "questioned", form.questioned, form.questioned_speaker, form.questioned_marks
        ),
        "population": f"populations/{form.population}",
        "method": form.method or method,
        "filter": wanted if form.filter else None,
        "propositions": propositions if any(propositions.values()) else None,
        "force": form.force,
    }
    (folder / _CASE).write_text(toml_text(table), encoding="utf-8", errors="replace")


def run_case_job(most_minutes: float, threads: int, job: Job) -> CaseResult:
    from balsas.case.run import run_case  # it brings the plotting libraries

    try:
        job.progress("Analysing", 0, 0)
        for path in [*job.inputs.glob("known*/*"), *job.inputs.glob("questioned*/*")]:
            for _ in decode_tracks(MediaSource(path.name, path, 60 * most_minutes)):
                pass  # opening it checks its length
        found = run_case(job.inputs / _CASE, job.output, threads=threads, progress=job.progress)
    except BalsasError as error:
        error.message = without_folder(error.message, job.inputs).removeprefix(f"{_CASE}: ")
        raise
    return replace(found, warnings=[without_folder(text, job.inputs) for text in found.warnings])


def _time(seconds: float) -> str:
    return f"{seconds:.3f}"
