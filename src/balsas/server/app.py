"""The application: its routes, its page, and its refusals."""

from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    ProcessCollector,
    generate_latest,
)
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

import balsas
from balsas.core.errors import BalsasError
from balsas.core.verbal import SCALE
from balsas.methods.registry import NAMES, make_recipe, needs_text
from balsas.server.errors import RefusalError
from balsas.server.guard import Guard
from balsas.server.responses import Refusal, as_json, refusal
from balsas.server.routes import archive, jobs, recordings, speakers
from balsas.server.service import Service

_PAGE = Path(__file__).with_name("page")
_CODES = {404: "not_found", 405: "bad_method", 413: "too_large"}


def make_app(service: Service, token: str, hosts: Collection[str]) -> ASGIApp:
    app = FastAPI(
        title="Balsas",
        version=balsas.__version__,
        docs_url=None,  # those pages load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=service.limits.upload_mb * 2**20,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    ProcessCollector(registry=(registry := CollectorRegistry()))
    # The guard has checked the token by now; this puts it in the schema.
    guarded = APIRouter(
        prefix="/v1",
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={
            status: {"model": Refusal, "description": "A refusal"} for status in (422, "default")
        },
    )
    for module in (recordings, speakers, archive, jobs):
        guarded.include_router(module.router)

    @guarded.get("/server", tags=["server"])
    def describe() -> Response:
        """What this server offers."""
        return as_json(
            {
                "version": balsas.__version__,
                "method": service.gallery.system.recipe.name,
                "methods": [name for name in NAMES if not needs_text(make_recipe(name))],
                "archive": service.archive is not None,
                "populations": [*service.populations],
                "limits": asdict(service.limits),
                "scale": [[limit if limit < 1e99 else None, words] for limit, words in SCALE],
            }
        )

    @app.get("/metrics", include_in_schema=False)
    @guarded.get("/metrics", response_class=Response, tags=["server"])
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/v1/health", tags=["server"])
    async def health() -> dict[str, str]:
        """It needs no token."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    app.include_router(guarded)
    app.mount("/page", StaticFiles(directory=_PAGE))
    for kind in (BalsasError, HTTPException, RequestValidationError, OSError):
        app.add_exception_handler(kind, _refuse)
    return Guard(app, token, hosts, service.limits, registry)


async def _refuse(_: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (
            f"`{'.'.join(map(str, one['loc'][1:]))}`: {one['msg']}" for one in error.errors()[:5]
        )
        error = RefusalError(422, "bad_request", "; ".join(faults))
    elif isinstance(error, HTTPException):
        code = _CODES.get(error.status_code, "bad_request")
        return as_json(
            RefusalError(0, code, error.detail), error.status_code, dict(error.headers or {})
        )
    elif isinstance(error, OSError):  # such as a full disk under the uploads
        error = RefusalError(503, "unwritable", f"the server's storage fails: {error.strerror}")
    return refusal(error)
