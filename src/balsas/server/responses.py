"""Results and refusals as HTTP responses."""

import json
from dataclasses import asdict
from typing import Any

from fastapi import Response
from pydantic import BaseModel

from balsas.core.errors import BalsasError, InputError, UnavailableError
from balsas.server.errors import RefusalError
from balsas.server.job import Status

_STATUSES = {
    "unknown_speaker": 404,
    "unknown_take": 404,
    "unknown_recording": 404,
    "name_taken": 409,
    "too_large": 413,
    "not_audio": 415,
}


class Error(BaseModel):
    code: str
    message: str


class Refusal(BaseModel):
    error: Error


def as_json(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    content = value.to_dict() if hasattr(value, "to_dict") else value
    return Response(json.dumps(content, allow_nan=False), status, headers, "application/json")


def as_accepted(status: Status) -> Response:
    return as_json(asdict(status), 202, {"Location": f"/v1/jobs/{status.id}"})


def refusal(error: BalsasError) -> Response:
    status = (
        503
        if isinstance(error, UnavailableError)
        else 422
        if isinstance(error, InputError)
        else 400
    )
    headers = {}
    if isinstance(error, RefusalError):
        status = error.status
        headers = {"Retry-After": str(error.retry_after)} if error.retry_after else {}
        headers |= {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return as_json(error, _STATUSES.get(error.code, status), headers)


def returning(model: Any) -> dict[int | str, dict[str, Any]]:
    """Declare a route's result type for the OpenAPI schema."""
    return {200: {"model": model}}
