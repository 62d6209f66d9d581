"""The routes that compare, inspect, diarize and preview recordings."""

from typing import Annotated, Any

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from balsas.audio.export import playable, playable_channels
from balsas.comparison import compare as comparing
from balsas.core.results import Comparison, Diarization
from balsas.inspection import diarize as diarizing
from balsas.inspection import inspect as inspecting
from balsas.methods.registry import BUILT_IN
from balsas.server import forms
from balsas.server.access import ANY_KEY, Calling, needs
from balsas.server.responses import returning
from balsas.server.service import AsJob, Served
from balsas.server.uploads import Uploads
from balsas.words.results import TranscriptComparison

router = APIRouter(tags=["recordings"])

WAV: dict[int | str, dict[str, Any]] = {200: {"content": {"audio/wav": {}}}}

_PREVIEW_SECONDS = 3600


@router.post(
    "/compare", responses=returning(Comparison | TranscriptComparison), dependencies=needs("search")
)
async def compare(
    form: Annotated[forms.CompareForm, forms.MULTIPART],
    service: Served,
    caller: Calling,
    job: AsJob,
) -> Response:
    """Weigh whether the known speaker talks in the questioned recording."""

    def work(uploads: Uploads) -> Comparison | TranscriptComparison:
        return comparing.compare(
            [uploads.audio(one) for one in form.known],
            uploads.audio(form.questioned),
            method=form.method or service.method,
            system=None if form.method else service.system,
            known_text=form.known_text,
            force=form.force,
            threads=service.threads,
            **form.known_choice(uploads),
            **form.questioned_choice(uploads),
        )

    return await service.answer(caller, form, work, job)


@router.post("/inspect", responses=returning(inspecting.Inspection), dependencies=ANY_KEY)
async def inspect(
    form: Annotated[forms.AudioForm, forms.MULTIPART],
    service: Served,
    caller: Calling,
    job: AsJob,
) -> Response:
    """A recording's format, net speech and condition."""
    return await service.answer(
        caller, form, lambda uploads: inspecting.inspect(uploads.audio(form.audio)), job
    )


@router.post("/diarize", responses=returning(Diarization), dependencies=ANY_KEY)
async def diarize(
    form: Annotated[forms.DiarizeForm, forms.MULTIPART],
    service: Served,
    caller: Calling,
    job: AsJob,
) -> Response:
    """Who spoke when. Every other route numbers the voices alike."""

    def work(uploads: Uploads) -> Diarization:
        return diarizing.diarize(
            uploads.audio(form.audio),
            speakers=form.speakers,
            channel=form.channel,
            method=None if service.may_download else BUILT_IN,
            threads=service.threads,
        )

    return await service.answer(caller, form, work, job)


@router.post("/preview", response_class=Response, responses=WAV, dependencies=ANY_KEY)
async def preview(
    form: Annotated[forms.PreviewForm, forms.MULTIPART], service: Served, caller: Calling
) -> Response:
    """Up to the first hour of any recording as WAV, for a browser to play."""

    def work(uploads: Uploads) -> Response:
        sound = playable(uploads.audio(form.audio), 0, _PREVIEW_SECONDS, form.channel)
        return Response(sound, media_type="audio/wav")

    return await service.answer(caller, form, work)


@router.post("/channels", response_class=Response, responses=WAV, dependencies=ANY_KEY)
async def channels(
    form: Annotated[forms.AudioForm, forms.MULTIPART], service: Served, caller: Calling
) -> Response:
    """The whole of each channel of each track, as WAV files end to end."""

    def work(uploads: Uploads) -> Response:
        sound = playable_channels(uploads.audio(form.audio), service.scratch)
        return StreamingResponse(sound, media_type="audio/wav")

    return await service.answer(caller, form, work)
