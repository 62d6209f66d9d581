"""The application: its routes, its page, and its refusals."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import balsas
from balsas.core.errors import BalsasError
from balsas.server.access import needs
from balsas.server.errors import RefusalError
from balsas.server.responses import Refusal, as_json, refusal
from balsas.server.routes import archive, jobs, live, recordings, speakers, status, watch_lists
from balsas.server.service import Service

_PAGE = Path(__file__).with_name("page")
_CODES = {404: "not_found", 405: "bad_method", 408: "too_slow", 413: "too_large"}


def make_app(service: Service) -> FastAPI:
    """Make the application, which must be served behind a `Guard`."""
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
    api = APIRouter(
        prefix="/v1",
        responses={
            code: {"model": Refusal, "description": "A refusal"} for code in (422, "default")
        },
    )
    for module in (recordings, speakers, watch_lists, live, archive, jobs, status):
        api.include_router(module.router)
    app.get("/metrics", include_in_schema=False, dependencies=needs("administer"))(status.metrics)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    app.include_router(api)
    app.mount("/page", StaticFiles(directory=_PAGE))
    for kind in (BalsasError, HTTPException, RequestValidationError, OSError):
        app.add_exception_handler(kind, _refuse)
    return app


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
