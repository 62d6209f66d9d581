"""The routes that keep the gallery's watch-lists."""

from typing import Annotated

from fastapi import APIRouter, Response

from balsas.gallery.results import WatchLists
from balsas.server import forms
from balsas.server.access import ANY_KEY, Calling, needs
from balsas.server.responses import as_json, returning
from balsas.server.service import Served

router = APIRouter(tags=["gallery"], responses=returning(WatchLists))
_LIST = "/watch-lists/{name:path}"


@router.get("/watch-lists", dependencies=ANY_KEY)
def list_all(service: Served) -> Response:
    """Every watch-list, with its false-alarm rate and its number of speakers."""
    return as_json(service.gallery.watch_lists())


@router.post(_LIST, dependencies=needs("administer"))
def change(
    name: str, form: Annotated[forms.WatchForm, forms.MULTIPART], service: Served, caller: Calling
) -> Response:
    """Make a watch-list, add and remove speakers, or set its rate."""
    service.audit.check()
    found = service.gallery.watch(name, form.add, remove=form.remove, false_alarm=form.false_alarm)
    service.audit.record("watch", caller, watch_list=name, **form.model_dump())
    return as_json(found)


@router.delete(_LIST, dependencies=needs("administer"))
def delete(name: str, service: Served, caller: Calling) -> Response:
    """Delete a watch-list. Its speakers stay enrolled."""
    service.audit.check()
    found = service.gallery.delete_watch_list(name)
    service.audit.record("delete_watch_list", caller, watch_list=name)
    return as_json(found)
