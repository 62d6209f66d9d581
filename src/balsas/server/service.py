"""What the routes share, and how they hand work to threads."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, cast

from fastapi import Depends, Query, Request, Response, UploadFile
from pydantic import BaseModel
from starlette.datastructures import UploadFile as StarletteUpload

from balsas.archive.archive import Archive
from balsas.core.errors import BalsasError
from balsas.core.reading import reading_as
from balsas.gallery.gallery import Gallery
from balsas.pipeline.diarizers import network_pooler
from balsas.server.access import Access, Caller
from balsas.server.admission import UploadQueue
from balsas.server.audit import Audit
from balsas.server.calls import Calls
from balsas.server.errors import RefusalError
from balsas.server.failures import Failures
from balsas.server.forms import Files
from balsas.server.job import Job
from balsas.server.jobs import Jobs
from balsas.server.limits import Limits
from balsas.server.metrics import Metrics
from balsas.server.responses import as_accepted, as_json
from balsas.server.uploads import Uploads, name_of


@dataclass(frozen=True)
class Service:
    gallery: Gallery
    archive: Archive | None
    populations: Mapping[str, Path]
    method: str | None  # and `system`: for comparisons that name none
    system: Path | None
    limits: Limits
    audit: Audit
    scratch: Path
    pool: ThreadPoolExecutor
    jobs: Jobs
    access: Access
    queue: UploadQueue
    calls: Calls
    failures: Failures = field(default_factory=Failures)
    metrics: Metrics = field(default_factory=Metrics)

    def __post_init__(self) -> None:
        self.metrics.watch("queue", "Uploads in hand", self.queue)
        self.metrics.watch("calls", "Live calls being followed", self.calls)

    @property
    def threads(self) -> int:
        return self.gallery.compute.threads

    @property
    def may_download(self) -> bool:
        """Whether its comparisons use the network, for which they fetch what is missing."""
        return not (self.method or self.system) or bool(network_pooler(self.gallery.system))

    def need_archive(self) -> Archive:
        if self.archive is None:
            raise RefusalError(404, "no_archive", "this server was started without --archive")
        return self.archive

    async def answer(
        self,
        caller: Caller,
        form: BaseModel | None,
        work: Callable[[Uploads], Any],
        job: str | None = None,
    ) -> Response:
        """Run `work` in a thread and respond with its result, or start a job of the kind `job`."""
        values = [one for _, own in form or () for one in (own if isinstance(own, list) else [own])]
        files = cast("list[UploadFile]", [v for v in values if isinstance(v, StarletteUpload)])
        uploads = Uploads(files, self.scratch, 60 * self.limits.minutes)

        def run() -> Any:
            try:
                with uploads, reading_as(form.reading if isinstance(form, Files) else {}):
                    return work(uploads)
            except BalsasError as error:
                raise uploads.plain(error) from None

        def run_as_job(own: Job) -> Any:
            own.progress("Analysing", 0, 0)
            return run()

        def respond() -> Response:
            return found if isinstance(found := run(), Response) else as_json(found)

        if job:
            title = ", ".join(map(name_of, files)) or getattr(form, "speaker", None) or ""
            return as_accepted(self.jobs.start(caller.key, job, title, run_as_job, uploads))
        return await asyncio.wrap_future(self.pool.submit(respond))


async def _service(request: Request) -> Service:
    # A misspelt option that was ignored would look like one that was obeyed.
    if request.method == "POST" and (unknown := set(request.query_params) - {"job"}):
        message = f"`{min(unknown)}`: send options as form fields, not in the address"
        raise RefusalError(422, "bad_request", message)
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _job_kind(
    request: Request,
    job: Annotated[bool, Query(description="Answer at once with a job, to poll.")] = False,
) -> str | None:
    return request.scope["endpoint"].__name__ if job else None


AsJob = Annotated[str | None, Depends(_job_kind)]
