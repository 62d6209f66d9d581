"""The routes that describe the server: its offer, its metrics, and the probes."""

from dataclasses import asdict

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

import balsas
from balsas.core.errors import BalsasError
from balsas.core.verbal import SCALE
from balsas.methods.registry import NAMES, make_recipe, needs_text
from balsas.server.access import ANY_KEY, Calling, needs
from balsas.server.errors import RefusalError
from balsas.server.responses import as_json
from balsas.server.service import Served, Service

router = APIRouter(tags=["server"])


@router.get("/server", dependencies=ANY_KEY)
def describe(service: Served, caller: Calling) -> Response:
    """What this server offers, and the name and scopes of the key that asks."""
    return as_json(
        {
            "version": balsas.__version__,
            "method": service.gallery.system.recipe.name,
            "methods": [name for name in NAMES if not needs_text(make_recipe(name))],
            "archive": service.archive is not None,
            "populations": [*service.populations],
            "limits": asdict(service.limits),
            "scale": [[limit if limit < 1e99 else None, words] for limit, words in SCALE],
            "key": {"name": caller.key.name, "scopes": caller.key.scopes},
        }
    )


@router.get("/metrics", response_class=Response, dependencies=needs("administer"))
async def metrics(service: Served) -> Response:
    """For Prometheus."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/health")
async def health() -> dict[str, str]:
    """Whether the process is alive. It needs no token, and takes any `Host`."""
    return {"status": "ok"}


@router.get("/ready")
async def ready(service: Served) -> dict[str, str]:
    """Whether the server can take work now; 503 if not. It needs no token, and takes any `Host`."""
    if service.queue.is_full:
        raise RefusalError(503, "busy", "the queue is full", 1)
    try:
        await run_in_threadpool(_check_files, service)
    except BalsasError as error:  # its message has a path, and anyone may be asking
        raise RefusalError(503, error.code, "a file that the server needs is unusable") from error
    return {"status": "ready"}


def _check_files(service: Service) -> None:
    service.audit.check()
    service.access.current()
    for store in (service.gallery, service.archive):
        if store is None:
            continue
        if not store.path.is_file():  # an open connection would go on reading a deleted one
            raise store.database.error("unavailable", "is gone")
        with store.database.reading() as transaction:
            transaction.execute("SELECT count(*) FROM sqlite_master").fetchone()
