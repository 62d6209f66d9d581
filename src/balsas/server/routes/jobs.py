"""The routes that run a case, and list, follow or cancel any job."""

import io
import zipfile
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response

from balsas.server import forms
from balsas.server.access import ANY_KEY, Calling, needs
from balsas.server.cases import write_case
from balsas.server.errors import RefusalError
from balsas.server.job import Job, Status
from balsas.server.responses import as_accepted, as_json, returning
from balsas.server.service import Served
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

    def start(uploads: Uploads) -> Response:
        population = service.populations[form.population]
        write = partial(write_case, form, uploads, population, service.method)
        return as_accepted(service.jobs.start_case(caller.key, form.title, write))

    return await service.answer(caller, form, start)


@router.get("/jobs", responses=returning(dict[str, list[Status]]), dependencies=ANY_KEY)
async def list_jobs(service: Served, caller: Calling) -> Response:
    """The jobs that this key may see, the newest first, without their results."""
    jobs = service.jobs.visible_to(caller.key)
    return as_json({"jobs": [asdict(replace(job.status, result=None)) for job in jobs]})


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
    if job.status.state != "done" or not job.folder or not job.output.is_dir():
        raise RefusalError(404, "no_report", "this job is not a case that has finished")
    return job.output
