"""Named keys to a gallery's server, kept as hashes in a private file beside the gallery."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from balsas.core.errors import UnavailableError, UsageError
from balsas.core.results import Result
from balsas.formats.drafts import replacing
from balsas.formats.files import PathLike

KeyScope = Literal["verify", "enrol", "search", "administer"]
SCOPES: tuple[KeyScope, ...] = get_args(KeyScope)
TOKEN_NAME = "token"  # what the server's own token is called wherever a key is named

_FORMAT = 1


@dataclass(frozen=True)
class Key(Result):
    """A key's name and what it may do. The times are in UTC."""

    name: str
    scopes: tuple[KeyScope, ...]
    created: str = ""
    revoked: str | None = None


@dataclass(frozen=True)
class NewKey(Result):
    """A key just made, with the only copy of its token."""

    name: str
    scopes: tuple[KeyScope, ...]
    token: str = field(repr=False)
    warnings: list[str]


@dataclass(frozen=True)
class KeyListing(Result):
    keys: list[Key]


class _Versioned(BaseModel):
    format: int


class _File(_Versioned):
    keys: dict[str, Key]  # by the SHA-256 of the token


class Keys:
    """The keys to a gallery's server. A running server sees each change at its next request."""

    def __init__(self, gallery: PathLike) -> None:
        """Name the gallery, which need not exist yet. Its keys are in `GALLERY.keys.json`."""
        self._gallery, self.path = Path(gallery), Path(f"{os.fspath(gallery)}.keys.json")

    def add(self, name: str, scopes: str | Iterable[str]) -> NewKey:
        """Make a key, and return its token, which cannot be shown again.

        Args:
            name: Up to 64 letters, digits and `._@-`. The audit log calls the key by it.
            scopes: One or more of `verify`, `enrol`, `search` and `administer`.

        Raises:
            UsageError: The name is unusable or was ever used, or a scope is unknown.
            UnavailableError: The file of keys is damaged or cannot be written.
        """
        if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
            raise UsageError("bad_name", "a key's name needs 1 to 64 letters, digits and ._@-")
        asked = {scopes} if isinstance(scopes, str) else set(scopes)
        if not asked or asked - set(SCOPES):
            raise UsageError("bad_scope", f"a key needs one or more of {', '.join(SCOPES)}")
        key = Key(name, tuple(one for one in SCOPES if one in asked), _now())
        token = f"balsas_{secrets.token_urlsafe(32)}"
        with self._changing() as keys:
            # Not even a revoked key's, so that a name in the audit log means one key.
            if name == TOKEN_NAME or any(one.name == name for one in keys.values()):
                raise UsageError("name_taken", f"{name!r} has named a key already; choose another")
            keys[digest_of(token)] = key
        absent = f"{self._gallery}: there is no such gallery yet"
        return NewKey(name, key.scopes, token, [] if self._gallery.exists() else [absent])

    def revoke(self, name: str) -> Key:
        """Stop a key from working, for good, and return it.

        Raises:
            UsageError: No key has this name.
            UnavailableError: The file of keys is damaged or cannot be written.
        """
        with self._changing() as keys:
            for digest, key in keys.items():
                if key.name == name:
                    keys[digest] = replace(key, revoked=key.revoked or _now())
                    return keys[digest]
            raise UsageError("unknown_key", f"{self.path}: has no key named {name!r}")

    def list(self) -> KeyListing:
        """List the keys, revoked ones too, oldest first.

        Raises:
            UnavailableError: The file of keys is damaged.
        """
        return KeyListing([*read_keys(self.path).values()])

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Key]]:
        """Yield the keys, and then store them. The lock keeps a revocation from being lost."""
        if not self.path.parent.is_dir():
            raise UnavailableError("unwritable", f"{self.path}: its folder is not there")
        try:
            with FileLock(f"{self.path}.lock", mode=0o600):
                yield (keys := read_keys(self.path))
                with replacing(self.path, private=True) as file:
                    file.write(_File(format=_FORMAT, keys=keys).model_dump_json(indent=2).encode())
        except OSError as error:
            raise UnavailableError("unwritable", f"{self.path}: {error.strerror}") from error


def read_keys(path: Path) -> dict[str, Key]:
    """Read a file of keys, by their tokens' digests. A missing file holds none."""
    try:
        content = path.read_bytes()
        if (found := _Versioned.model_validate_json(content).format) == _FORMAT:
            return _File.model_validate_json(content).keys
        cause = f"has format {found}, and this version of Balsas reads format {_FORMAT}"
    except FileNotFoundError:
        return {}
    except OSError as error:
        cause = str(error.strerror)
    except ValidationError:
        cause = "is damaged, or is not a file of keys"
    raise UnavailableError("keys_unreadable", f"{path}: {cause}")


def digest_of(token: str) -> str:
    """Hash a token. It has 256 random bits, so a salt or a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
