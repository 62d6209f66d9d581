"""Errors that users see as a message and an exit code, never as a traceback."""

from typing import ClassVar


class BalsasError(Exception):
    """Base of all user errors. `code` is stable, for programs; the message is for people."""

    exit_code: ClassVar[int]

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, dict[str, str]]:
        return {"error": {"code": self.code, "message": self.message}}


class UsageError(BalsasError):
    """The request itself is wrong: an unknown method, setting or channel."""

    exit_code = 2


class InputError(BalsasError):
    """A recording, list or population cannot support a result."""

    exit_code = 3


class UnavailableError(BalsasError):
    """The network or a trained system is missing or cannot be loaded."""

    exit_code = 4


class HubError(UnavailableError):
    """The default network is not on disk, and the hub did not deliver it."""


class OtherWeightsError(UnavailableError):
    """A system was trained on another network than the one at hand."""


def unreadable(name: object, error: OSError) -> InputError:
    code = "not_found" if isinstance(error, FileNotFoundError) else "unreadable"
    return InputError(code, f"{name}: {error.strerror or error}")
