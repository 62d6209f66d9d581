"""What the routes share, and how they hand work to threads."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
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
from balsas.server.jobs import Job, Jobs
from balsas.server.limits import Limits
from balsas.server.metrics import Metrics
from balsas.server.responses import as_json
from balsas.server.uploads import Uploads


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
        job: bool = False,
    ) -> Response:
        """Run `work` in a thread and respond with its result, or with `job` start it as a job."""

        def as_told(uploads: Uploads) -> Any:
            with reading_as(form.reading if isinstance(form, Files) else {}):
                return work(uploads)

        if job:
            return self.start(caller, form, lambda uploads, _: as_told(uploads))

        def run() -> Response:
            try:
                with uploads:
                    found = as_told(uploads)
            except BalsasError as error:
                raise uploads.plain(error) from None
            return found if isinstance(found, Response) else as_json(found)

        uploads = self._uploads(form)
        return await asyncio.wrap_future(self.pool.submit(run))

    def start(
        self, caller: Caller, form: BaseModel | None, work: Callable[[Uploads, Job], Any]
    ) -> Response:
        """Start `work` as a background job, and respond with 202 and the job's status."""

        def run(job: Job) -> Any:
            try:
                job.progress("Analysing", 0, 0)
                return work(uploads, job)
            except BalsasError as error:
                raise uploads.plain(error) from None

        uploads = self._uploads(form)
        status = self.jobs.start(caller.key, run, uploads.close)
        return as_json(asdict(status), 202, {"Location": f"/v1/jobs/{status.id}"})

    def _uploads(self, form: BaseModel | None) -> Uploads:
        values = [one for _, own in form or () for one in (own if isinstance(own, list) else [own])]
        files = [one for one in values if isinstance(one, StarletteUpload)]
        return Uploads(cast("list[UploadFile]", files), self.scratch, 60 * self.limits.minutes)


async def _service(request: Request) -> Service:
    # A misspelt option that was ignored would look like one that was obeyed.
    if request.method == "POST" and (unknown := set(request.query_params) - {"job"}):
        message = f"`{min(unknown)}`: send options as form fields, not in the address"
        raise RefusalError(422, "bad_request", message)
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
AsJob = Annotated[bool, Query(description="Answer at once with a job, to poll at /v1/jobs/{id}.")]
