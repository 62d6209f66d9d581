"""The gallery's routes: enrolment, upkeep, verification and identification."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from balsas.core.names import clean_name
from balsas.core.settings import parse_pairs
from balsas.gallery import results
from balsas.gallery.watch_lists import parse_choices
from balsas.server import forms
from balsas.server.access import Calling, needs
from balsas.server.decisions import deciding
from balsas.server.errors import RefusalError
from balsas.server.responses import as_json, returning
from balsas.server.service import AsJob, Served
from balsas.server.uploads import Uploads

router = APIRouter(tags=["gallery"])

_SPEAKER = "/speakers/{name:path}"  # a name may hold a slash


@router.get("/speakers", responses=returning(results.Listing), dependencies=needs("administer"))
def list_speakers(
    service: Served,
    find: str = "",
    watch_list: str | None = None,
    after: str = "",
    limit: Annotated[int | None, Query(ge=1, le=10**9)] = None,
) -> Response:
    """The speakers, with their takes: all, or a page of `limit` that follows the name `after`."""
    return as_json(service.gallery.list(find=find, watch_list=watch_list, after=after, limit=limit))


@router.get(
    _SPEAKER, responses=returning(results.Listing), dependencies=needs("enrol", "administer")
)
def get_speaker(name: str, service: Served) -> Response:
    """One speaker, with their takes."""
    return as_json(service.gallery.list(name))


@router.post(_SPEAKER, responses=returning(results.Enrolment), dependencies=needs("enrol"))
async def enroll(
    name: str,
    form: Annotated[forms.EnrollForm, forms.MULTIPART],
    service: Served,
    caller: Calling,
    job: AsJob,
) -> Response:
    """Add a speaker, or takes to one."""

    def work(uploads: Uploads) -> results.Enrolment:
        service.audit.check()
        found = service.gallery.enroll(
            name,
            [uploads.audio(one) for one in form.audio],
            metadata=parse_pairs(form.meta, "meta"),
            text=form.text,
            watch_lists=form.watch_list,
            force=form.force,
            **form.known_choice(uploads),
        )
        facts = {"takes": [take.id for take in found.added], "force": form.force}
        service.audit.record("enroll", caller, speaker=found.speaker, **facts, **_alerts(found))
        return found

    return await service.answer(caller, form, work, job)


@router.patch(_SPEAKER, dependencies=needs("administer"))
def change(
    name: str, form: Annotated[forms.SpeakerForm, forms.MULTIPART], service: Served, caller: Calling
) -> Response:
    """Give a speaker the form's name, or its metadata."""
    if form.name is None and not form.meta:
        raise RefusalError(422, "bad_request", "send a `name`, or `meta`")
    service.audit.check()
    name, metadata = clean_name(name), parse_pairs(form.meta, "meta")
    if form.name is not None:
        service.gallery.rename(name, form.name, force=form.force)
        service.audit.record("rename", caller, speaker=name, to=(name := clean_name(form.name)))
    if metadata:
        service.gallery.set_metadata(name, metadata)
        service.audit.record("metadata", caller, speaker=name, keys=[*metadata])
    return as_json({"speaker": name})


@router.delete(_SPEAKER, responses=returning(results.Removal), dependencies=needs("administer"))
def remove(
    name: str, request: Request, service: Served, caller: Calling, take: str | None = None
) -> Response:
    """Erase a speaker, or the one take with this id."""
    has_body = (
        request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers
    )
    if has_body or set(request.query_params) - {"take"}:  # or a slip would erase every take
        raise RefusalError(422, "bad_request", "name a take as ?take=ID, and send nothing else")
    service.audit.check()
    found = service.gallery.remove(name, take=take)
    takes = [one.id for one in found.removed]
    service.audit.record("remove", caller, speaker=found.speaker, takes=takes, left=found.takes)
    return as_json(found)


@router.post("/prompt", responses=returning(results.Prompt), dependencies=needs("verify"))
def prompt(form: Annotated[forms.PromptForm, forms.MULTIPART], service: Served) -> Response:
    """Random digits for a caller to say. Send the `prompt` to /v1/verify."""
    return as_json(service.gallery.prompt(form.name))


@router.post("/verify", responses=returning(results.Verification), dependencies=needs("verify"))
async def verify(
    form: Annotated[forms.VerifyForm, forms.MULTIPART],
    request: Request,
    service: Served,
    caller: Calling,
) -> Response:
    """Accept or reject a claimed identity. A rejection is a result, with the status 200."""
    name, sent = clean_name(form.name), await request.form()
    if len(sent.getlist("audio")) > 1 or "" in (sent.get("prompt"), sent.get("text")):
        raise RefusalError(422, "bad_request", "send one `audio`, and no empty `prompt` or `text`")

    def work(uploads: Uploads) -> results.Verification:
        digest = uploads.digest(form)
        with deciding(service, "verify", caller, speaker=name, accepted=False) as decision:
            service.failures.check(caller.key, name, digest)
            found = service.gallery.verify(
                name,
                uploads.audio(form.audio),
                false_accept=form.false_accept,
                prompt=form.prompt,
                **form.questioned_choice(uploads),
            )
            service.failures.note(caller.key, name, found.accepted, digest)
            decision.made(
                "accepted" if found.accepted else "rejected",
                accepted=found.accepted,
                llr=round(found.llr, 2),
                false_accept=found.false_accept,
                **_alerts(found),
            )
        return found

    return await service.answer(caller, form, work)


@router.post("/identify", responses=returning(results.Identification), dependencies=needs("search"))
async def identify(
    form: Annotated[forms.IdentifyForm, forms.MULTIPART],
    service: Served,
    caller: Calling,
    job: AsJob,
) -> Response:
    """Name each voice, or say that it is unknown."""

    def work(uploads: Uploads) -> results.Identification:
        audio = uploads.audio(form.audio)
        with deciding(service, "identify", caller, speaker=None, sha256=audio.sha256()) as decision:
            found = service.gallery.identify(
                audio,
                top=form.top,
                false_alarm=form.false_alarm,
                watch_lists=parse_choices(form.watch_list),
                closed_set=form.closed_set,
                same_text=form.same_text,
                svm=form.svm,
                search=form.search,
                inner_threshold=form.inner_threshold,
                **form.questioned_choice(uploads),
            )
            named = [voice.speaker for voice in found.voices if voice.speaker]
            outcome = "named" if named else "unknown"
            decision.made(outcome, speaker=found.speaker, named=named, **_alerts(found))
        return found

    return await service.answer(caller, form, work, job)


def _alerts(
    found: results.Enrolment | results.Verification | results.Identification,
) -> dict[str, object]:
    """Name the watch-lists that a result hit, for the audit log."""
    return {"alerts": [alert.watch_list for alert in found.alerts]} if found.alerts else {}
