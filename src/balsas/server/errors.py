"""Refusals that only the server makes."""

from balsas.core.errors import BalsasError


class RefusalError(BalsasError):
    def __init__(self, status: int, code: str, message: str, retry_after: int = 0) -> None:
        super().__init__(code, message)
        self.status, self.retry_after = status, retry_after
