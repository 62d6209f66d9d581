"""Who is calling, and what their key allows."""

import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from balsas.core.errors import UnavailableError
from balsas.formats.files import identity_of
from balsas.server.errors import RefusalError
from balsas.server.keys import SCOPES, TOKEN_NAME, Key, KeyScope, digest_of, read_keys

_BEARER = HTTPBearer(auto_error=False)  # only for the schema; the guard checks the token


@dataclass(frozen=True)
class Caller:
    key: Key
    address: str


class Access:
    """The tokens that a running server takes: its own, and those in its file of keys."""

    def __init__(self, token: str, path: Path) -> None:
        self._own, self._path = digest_of(token), path
        self._known = identity_of(path), read_keys(path)

    def key_of(self, token: str) -> Key | None:
        """Return a token's key, or None if it is unknown or revoked. Each call costs one `stat`."""
        if secrets.compare_digest(digest := digest_of(token), self._own):
            return Key(TOKEN_NAME, SCOPES)
        key = self.current().get(digest) if token else None
        return None if key is None or key.revoked else key

    def current(self) -> dict[str, Key]:
        """Return the keys, read anew if their file has changed. No stale copy stands in for it."""
        seen, keys = self._known
        if (identity := identity_of(self._path)) != seen:
            try:
                keys = read_keys(self._path)
            except UnavailableError as error:  # its message has a path, and anyone may be asking
                message = "the server cannot read its keys; `balsas keys list` says why"
                raise UnavailableError(error.code, message) from error
            self._known = identity, keys
        return keys


def token_of(connection: HTTPConnection) -> str:
    """Return the bearer token of a request or a handshake, or "" if it has none."""
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    given = token.strip().encode("latin-1").decode(errors="surrogateescape")
    return given if scheme.lower() == "bearer" else ""


def address_of(connection: HTTPConnection) -> str:
    """Return the caller's address: the peer's, or the one that a named proxy forwarded."""
    return connection.client.host if connection.client else ""


def require(key: Key | None, *scopes: KeyScope) -> Key:
    """Return the key if it has any of these scopes. Refuse with 403 if not, or 401 for no key."""
    if key is None:
        raise RefusalError(401, "bad_token", "send the token as `Authorization: Bearer TOKEN`")
    if not set(scopes) & set(key.scopes):
        message = f"the key {key.name!r} lacks the scope {' or '.join(scopes)}"
        raise RefusalError(403, "missing_scope", message)
    return key


def needs(*scopes: KeyScope) -> list[Any]:
    """Make a route's `dependencies`, which admit a key with any of these scopes."""

    async def check(request: Request) -> None:
        require(request.state.key, *scopes)

    return [Depends(check), Depends(_BEARER)]


async def _caller(request: Request) -> Caller:
    return Caller(request.state.key, address_of(request))


ANY_KEY = needs(*SCOPES)
Calling = Annotated[Caller, Depends(_caller)]
