"""The checks before a request's body is read: host, origin, token, rate, size and queue."""

import asyncio
import ipaddress
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from balsas.server.errors import RefusalError
from balsas.server.limits import Limits, RateLimit
from balsas.server.responses import refusal

_OPEN = "/", "/openapi.json", "/v1/health"  # with the page's files; none holds any data
_SILENCE_SECONDS = 30
_POLICY = (
    "default-src 'self'; media-src blob:; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        token: str,
        hosts: Collection[str],
        limits: Limits,
        registry: CollectorRegistry,
    ) -> None:
        self._app, self._token, self._limits = app, token.encode(), limits
        self._hosts, self._rate = {host.lower() for host in hosts}, RateLimit(limits.rate)
        self._busy: set[int] = set()
        self._requests = Counter(
            "balsas_requests", "Requests", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "balsas_request_seconds", "Time to answer", ["route"], registry=registry
        )
        Gauge("balsas_queue", "Uploads in hand", registry=registry).set_function(
            lambda: len(self._busy)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
                self._busy.discard(id(scope))  # before the client can send its next
            await send(message)

        is_work = scope["method"] == "POST" or scope["path"].startswith("/v1/recordings/")
        try:
            self._check(scope, is_work)
        except RefusalError as error:
            await refusal(error)(scope, receive, answer)
        else:
            self._busy |= {id(scope)} if is_work else set()
            try:
                await self._app(scope, _impatient(receive), answer)
            finally:
                self._busy.discard(id(scope))
        # The route's pattern, since its path may hold a name.
        route = getattr(scope.get("route"), "path_format", "other")
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(time.perf_counter() - start)

    def _check(self, scope: Scope, is_work: bool) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            raise RefusalError(400, "bad_host", "this host name is not served; see --allow-host")
        if (origin := headers.get("origin")) and origin.lower().partition("://")[2] != host:
            raise RefusalError(403, "bad_origin", "other origins may not use this server")
        if path in _OPEN or path.startswith("/page/"):
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = token.strip().encode("latin-1")
        is_known = scheme.lower() == "bearer" and secrets.compare_digest(given, self._token)
        # Those without the token cannot use up the share of those who have it.
        self._rate.check(f"{(scope.get('client') or '?')[0]} {is_known}")
        if not is_known:
            raise RefusalError(401, "bad_token", "send the token as `Authorization: Bearer TOKEN`")
        if int(headers.get("content-length", 0)) > self._limits.upload_mb * 2**20:
            raise RefusalError(
                413, "too_large", f"a request is limited to {self._limits.upload_mb} MB"
            )
        if is_work and len(self._busy) >= self._limits.queue:
            raise RefusalError(503, "busy", "the queue is full; try again shortly", 1)

    def _is_own(self, host: str) -> bool:
        """Whether a Host header is one that this server answers to.

        This stops DNS rebinding. Only a name can be rebound by somebody else's page, so an address
        passes if it is loopback, or if the server is bound to all addresses.
        """
        with suppress(ValueError):
            if (name := urlsplit(f"//{host}").hostname) in self._hosts:
                return True
            return ipaddress.ip_address(name or "").is_loopback or bool(
                {"0.0.0.0", "::"} & self._hosts
            )
        return False


def _impatient(receive: Receive) -> Receive:
    """Wrap `receive` so that a stalled upload counts as dropped, and leaves the queue."""
    is_sending = True

    async def timed() -> Message:
        nonlocal is_sending
        try:
            async with asyncio.timeout(_SILENCE_SECONDS if is_sending else None):
                message = await receive()
        except TimeoutError:
            return {"type": "http.disconnect"}
        is_sending = bool(message.get("more_body"))
        return message

    return timed
