"""The routes that run a case, and follow or cancel any job."""

import io
import zipfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response, UploadFile

from balsas.audio.decoding import decode_tracks
from balsas.audio.source import MediaSource
from balsas.case.case_file import toml_text
from balsas.case.results import CaseResult
from balsas.core.settings import parse_pairs
from balsas.server import forms
from balsas.server.access import ANY_KEY, Calling, needs
from balsas.server.errors import RefusalError
from balsas.server.jobs import Job, Status
from balsas.server.responses import as_json, returning
from balsas.server.service import Served, Service
from balsas.server.uploads import Uploads

router = APIRouter(tags=["jobs"])


@router.post(
    "/cases", status_code=202, responses={202: {"model": Status}}, dependencies=needs("search")
)
async def run_case(
    form: Annotated[forms.CaseForm, forms.MULTIPART], service: Served, caller: Calling
) -> Response:
    """Validate on one of the server's populations, compare, and write a report. Always a job."""
    if form.population not in service.populations:
        known = ", ".join(service.populations) or "none; start it with --population NAME=FOLDER"
        raise RefusalError(404, "unknown_population", f"this server's populations are {known}")

    def work(uploads: Uploads, job: Job) -> CaseResult:
        from balsas.case.run import run_case  # it brings the plotting libraries

        path = _write_case(form, uploads, service)
        return run_case(path, job.output, threads=service.threads, progress=job.progress)

    return service.start(caller, form, work)


@router.get("/jobs/{id}", responses=returning(Status), dependencies=ANY_KEY)
async def follow(id: str, service: Served, caller: Calling) -> Response:
    """Its progress and, when it has ended, its result or error."""
    return as_json(asdict(service.jobs.get(caller.key, id).status))


@router.delete("/jobs/{id}", responses=returning(Status), dependencies=ANY_KEY)
def cancel(id: str, service: Served, caller: Calling) -> Response:
    """Stop a job, or erase its result."""
    return as_json(asdict(service.jobs.cancel(caller.key, id)))


@router.get("/jobs/{id}/report.pdf", response_class=Response, dependencies=ANY_KEY)
def report(id: str, service: Served, caller: Calling) -> Response:
    """A finished case's report."""
    return Response(
        (_output(service.jobs.get(caller.key, id)) / "report.pdf").read_bytes(),
        media_type="application/pdf",
    )


@router.get("/jobs/{id}/case.zip", response_class=Response, dependencies=ANY_KEY)
def folder(id: str, service: Served, caller: Calling) -> Response:
    """A finished case's whole folder, for `balsas case verify --exhibits --population`."""
    output, packed = _output(service.jobs.get(caller.key, id)), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for file in sorted(output.rglob("*")):
            archive.write(file, "case" / file.relative_to(output))
    return Response(packed.getvalue(), media_type="application/zip")


def _output(job: Job) -> Path:
    if job.status.state != "done" or not job.output.is_dir():
        raise RefusalError(404, "no_report", "this job is not a case that has finished")
    return job.output


def _write_case(form: forms.CaseForm, uploads: Uploads, service: Service) -> Path:
    """Save the exhibits and write a case file for them. Every path in it is the server's own."""

    def exhibit(upload: UploadFile, side: str) -> dict[str, str]:
        path = uploads.saved(upload, side)
        assert path
        for _ in decode_tracks(MediaSource(path.name, path, 60 * service.limits.minutes)):
            pass  # opening it checks its length
        speaker = {"speaker": form.known_speaker} if form.known_speaker and side == "known" else {}
        return {"path": path.relative_to(uploads.folder).as_posix(), **speaker}

    (uploads.folder / "populations").mkdir()
    place = service.populations[form.population]
    (uploads.folder / "populations" / form.population).symlink_to(place)
    wanted = defaultdict(list)
    for pair in (pair for pair in form.filter if pair != "everyone"):
        ((key, value),) = parse_pairs([pair], "filter").items()
        wanted[key].append(value)
    texts = "title", "population_description", "examiner", "question", "second_opinions", "scale"
    signed = "reference", "qualifications", "listening_notes", "declaration", "signature"
    table = {
        **form.model_dump(include={*texts, *signed}),
        "known": [exhibit(one, "known") for one in form.known],
        "questioned": [exhibit(one, "questioned") for one in form.questioned],
        "population": f"populations/{form.population}",
        "method": form.method or service.method,
        "filter": wanted if form.filter else None,
        "propositions": {"same": form.same, "different": form.different}
        if form.same or form.different
        else None,
    }
    path = uploads.folder / "case.toml"
    path.write_text(toml_text(table), encoding="utf-8", errors="replace")
    return path
