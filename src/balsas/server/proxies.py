"""Forwarded addresses, hosts and schemes, believed only from proxies that the operator names."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any, cast

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from balsas.core.errors import UsageError

Network = IPv4Network | IPv6Network


def parse_proxies(proxies: Iterable[str]) -> list[Network]:
    """Parse addresses and networks. Uvicorn would take a slip for a name that never matches."""
    try:
        return [ip_network(one) for one in proxies]
    except ValueError as error:
        raise UsageError("bad_option", f"--proxy takes an address or a network: {error}") from error


class Forwarded:
    """Middleware that applies a named proxy's `X-Forwarded-For`, `-Proto` and `-Host`."""

    def __init__(self, app: ASGIApp, proxies: list[Network]) -> None:
        self._proxies = proxies
        # Uvicorn's part takes the last address that is not a proxy's, and the scheme.
        self._app = cast("ASGIApp", ProxyHeadersMiddleware(cast("Any", app), [*map(str, proxies)]))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._is_proxy(scope):
            headers = MutableHeaders(scope=scope)
            if hosts := headers.getlist("x-forwarded-host"):
                headers["host"] = hosts[-1].rpartition(",")[2].strip()  # the nearest proxy's word
        await self._app(scope, receive, send)

    def _is_proxy(self, scope: Scope) -> bool:
        with suppress(ValueError):
            peer = ip_address((scope.get("client") or [""])[0])
            return any(peer in network for network in self._proxies)
        return False
