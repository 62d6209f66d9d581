"""The checks before a request's body is read: host, origin, token, rate, size and queue."""

import ipaddress
import re
import time
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from balsas.core.errors import BalsasError
from balsas.server.access import address_of, require, token_of
from balsas.server.admission import Arrival
from balsas.server.errors import RefusalError
from balsas.server.keys import SCOPES, Key
from balsas.server.limits import RateLimit
from balsas.server.responses import refusal
from balsas.server.service import Service

_PROBES = "/v1/health", "/v1/ready"  # asked by address, so under any Host
_OPEN = "/", "/openapi.json", *_PROBES  # with the page's files; none holds any data
_POLICY = (
    "default-src 'self'; connect-src 'self'{sockets}; media-src blob:; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """Middleware that refuses what it can early, and leaves a request's key in `state.key`."""

    def __init__(self, app: ASGIApp, service: Service, hosts: Collection[str]) -> None:
        self._app, self._service = app, service
        self._hosts, self._rate = {host.lower() for host in hosts}, RateLimit(service.limits.rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        serve = self._handshake if scope["type"] == "websocket" else self._request
        await serve(HTTPConnection(scope), receive, send)

    async def _handshake(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        """Pass a WebSocket on. Its route signs it in, since a browser cannot send the header."""
        try:
            self._check_site(connection)
            self._counted_key(connection)
        except BalsasError as error:
            await refusal(error)(connection.scope, receive, send)
        else:
            await self._app(connection.scope, receive, send)

    async def _request(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        scope, queue = connection.scope, self._service.queue
        start, status, arrival = time.perf_counter(), 500, Arrival(receive)

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], _policy(connection), *_HEADERS]
                queue.leave(arrival)  # before the client can send its next
            await send(message)

        try:
            self._admit(connection, arrival)
        except BalsasError as error:
            await refusal(error)(scope, receive, answer)
        else:
            await self._app(scope, arrival.receive, answer)
        finally:
            queue.leave(arrival)
            # The route's pattern, since its path may hold a name.
            route = getattr(scope.get("route"), "path_format", "other")
            self._service.metrics.answered(route, status, time.perf_counter() - start)

    def _admit(self, connection: HTTPConnection, arrival: Arrival) -> None:
        path, most_mb = connection.scope["path"], self._service.limits.upload_mb
        if path not in _PROBES:
            self._check_site(connection)
        if path in _OPEN or path.startswith("/page/"):
            return
        connection.state.key = key = require(self._counted_key(connection), *SCOPES)
        if int(connection.headers.get("content-length", 0)) > most_mb * 2**20:
            raise RefusalError(413, "too_large", f"a request is limited to {most_mb} MB")
        if connection.scope["method"] in ("POST", "PATCH") or path.startswith("/v1/recordings/"):
            self._service.queue.enter(arrival, key.name)

    def _counted_key(self, connection: HTTPConnection) -> Key | None:
        """Find the header's key, and count the request against that key's rate at its address."""
        key = self._service.access.key_of(token_of(connection))
        self._rate.check(f"{address_of(connection)} {key.name if key else ''}")
        return key

    def _check_site(self, connection: HTTPConnection) -> None:
        host = connection.headers.get("host", "").lower()
        if not self._is_own(host):
            raise RefusalError(400, "bad_host", "this host name is not served; see --allow-host")
        if origin := connection.headers.get("origin"):
            # A proxy that was not named may have ended TLS, so plain HTTP rules out no scheme.
            own = [f"https://{host.removesuffix(':443')}"]
            if connection.scope["scheme"] not in ("https", "wss"):
                own.append(f"http://{host.removesuffix(':80')}")
            if origin.lower() not in own:
                message = "other origins may not use this server; behind a proxy, see --proxy"
                raise RefusalError(403, "bad_origin", message)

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


def _policy(connection: HTTPConnection) -> tuple[bytes, bytes]:
    """Make the content security policy. Not every browser takes 'self' to cover WebSockets."""
    host = connection.headers.get("host", "")
    is_plain = re.fullmatch(r"[A-Za-z0-9.-]+(:[0-9]+)?", host)
    sockets = f" ws://{host} wss://{host}" if is_plain else ""
    return b"content-security-policy", _POLICY.format(sockets=sockets).encode()
