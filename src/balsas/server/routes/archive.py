"""The routes that search the archive and play back its hits."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import StreamingResponse

from balsas.archive.results import Search
from balsas.audio.export import playable, playable_channels
from balsas.audio.source import as_source
from balsas.server import forms
from balsas.server.access import Calling, needs
from balsas.server.decisions import deciding
from balsas.server.responses import returning
from balsas.server.routes.recordings import WAV
from balsas.server.service import AsJob, Served
from balsas.server.uploads import Uploads

router = APIRouter(tags=["archive"], dependencies=needs("search"))

_Hash = Annotated[str, Path(pattern="^[0-9a-f]{64}$")]


@router.post("/search", responses=returning(Search))
async def search(
    form: Annotated[forms.SearchForm, forms.MULTIPART],
    service: Served,
    caller: Calling,
    job: AsJob,
) -> Response:
    """The recordings in which a voice speaks. Hits are leads, not evidence."""
    archive = service.need_archive()

    def work(uploads: Uploads) -> Search:
        known = [uploads.audio(one) for one in form.known]
        asked = {"speaker": form.speaker, "sha256": [one.sha256() for one in known]}
        with deciding(service, "search", caller, **asked) as decision:
            found = archive.search(
                known,
                gallery=None if form.speaker is None else service.gallery,
                speaker=form.speaker,
                top=form.top,
                force=form.force,
                **form.known_choice(uploads),
            )
            decision.made("hits" if found.hits else "none", hits=len(found.hits))
        return found

    return await service.answer(caller, form, work, job)


@router.get("/recordings/{sha256}", response_class=Response, responses=WAV)
async def recording(
    sha256: _Hash,
    service: Served,
    caller: Calling,
    start: Annotated[float, Query(ge=0, le=86_400)] = 0,
    seconds: Annotated[float, Query(gt=0, le=600)] = 120,
    channel: Annotated[int | None, Query(ge=0, lt=1000)] = None,
) -> Response:
    """A stretch of an indexed recording as WAV."""
    archive = service.need_archive()

    def work(_: Uploads) -> Response:
        sound = playable(as_source(archive.locate(sha256)), start, seconds, channel)
        return Response(sound, media_type="audio/wav")

    return await service.answer(caller, None, work)


@router.get("/recordings/{sha256}/channels", response_class=Response, responses=WAV)
async def recording_channels(sha256: _Hash, service: Served, caller: Calling) -> Response:
    """The whole of each channel of an indexed recording, as WAV files end to end."""
    archive = service.need_archive()

    def work(_: Uploads) -> Response:
        sound = playable_channels(as_source(archive.locate(sha256)), service.scratch)
        return StreamingResponse(sound, media_type="audio/wav")

    return await service.answer(caller, None, work)
