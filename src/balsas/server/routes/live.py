"""The WebSocket that follows a live call."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from balsas.core.errors import BalsasError
from balsas.core.names import clean_name
from balsas.live.call import Call
from balsas.live.results import Update
from balsas.server.access import Caller, address_of, require, token_of
from balsas.server.errors import RefusalError
from balsas.server.keys import KeyScope
from balsas.server.service import Service

router = APIRouter()

_SIGN_IN_SECONDS, _SILENCE_SECONDS = 5, 30
_LEAST_BYTES = 1280  # that are handed to a thread at once: 0.16 s of a telephone call
_REFUSED, _TRY_LATER = 1008, 1013  # the close codes of RFC 6455
_Text = Annotated[str, Field(max_length=2000)]


class Start(BaseModel):
    """A call's first message. All but the token are the arguments of `Gallery.open_call`."""

    model_config = ConfigDict(extra="forbid")

    token: _Text = ""
    name: _Text | None = None
    encoding: _Text | None = None
    rate: int | None = None
    channels: int = 1
    channel: int | None = None
    false_accept: float | _Text = 0.001
    watch_lists: list[_Text] | dict[_Text, float | _Text | None] | None = None
    enroll: bool = False
    metadata: dict[str, str] = {}
    force: bool = False

    @property
    def scope(self) -> KeyScope:
        return "enrol" if self.enroll else "search" if self.name is None else "verify"


@router.websocket("/listen")
async def listen(socket: WebSocket) -> None:
    service: Service = socket.app.state.service
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            start = _parse(await _receive(socket, _SIGN_IN_SECONDS))
            token = start.token or token_of(socket)
            caller = Caller(require(service.access.key_of(token), start.scope), address_of(socket))
            with service.calls.holding(caller.key.name):
                await _follow(socket, _Session(service, caller, token, start))
        except BalsasError as error:
            await socket.send_json(error.to_dict())
            await socket.close(_TRY_LATER if getattr(error, "retry_after", 0) else _REFUSED)
        else:
            await socket.close()


@dataclass
class _Session:
    """One call's checks and records. Its methods run in a thread, one at a time."""

    service: Service
    caller: Caller
    token: str
    start: Start
    last: Update | None = None
    is_counted: bool = False  # toward the claimed name's back-off

    @property
    def claimed(self) -> str | None:
        return None if self.start.name is None or self.start.enroll else clean_name(self.start.name)

    def open(self) -> Call:
        self.service.audit.check()
        if self.claimed:
            self.service.failures.check(self.caller.key, self.claimed)
        return self.service.gallery.open_call(**self.start.model_dump(exclude={"token"}))

    def feed(self, call: Call, content: bytes, is_last: bool) -> list[Update]:
        began = time.perf_counter()
        if not (updates := call.feed(content)) and not is_last:
            return []
        require(self.service.access.key_of(self.token), self.start.scope)  # it may be revoked
        updates += [call.finish()] if is_last else []
        for update in updates:
            self._record(update, time.perf_counter() - began)
        return updates

    def close(self) -> None:
        """Hanging up on a poor score counts as a rejection, or guessing would be free."""
        last = self.last
        if self.claimed and not self.is_counted and last and last.score is not None:
            with suppress(RefusalError):
                self.service.failures.note(self.caller.key, self.claimed, False)
        if not (last and last.final):
            self.service.audit.record("listen", self.caller, speaker=self.start.name, ended="early")

    def _record(self, update: Update, seconds: float) -> None:
        service, before = self.service, self.last
        if self.claimed and not self.is_counted:
            if update.decision == "undecided":
                service.failures.check(self.caller.key, self.claimed)
            else:
                service.failures.note(self.caller.key, self.claimed, update.decision == "accepted")
                self.is_counted = True
        is_decided = update.decision != (before.decision if before else "undecided")
        if is_decided:
            service.metrics.decided("listen", update.decision, seconds)
        if update.enrolment:
            takes = [take.id for take in update.enrolment.added]
            facts = {"speaker": update.speaker, "takes": takes, "force": self.start.force}
            service.audit.record("enroll", self.caller, **facts)
        if is_decided or update.final or update.alerts != (before.alerts if before else []):
            service.audit.record(
                "listen",
                self.caller,
                speaker=update.speaker,
                decision=update.decision,
                alerts=[one.watch_list or one.kind for one in update.alerts],
                seconds=update.seconds,
            )
        self.last = update


async def _follow(socket: WebSocket, session: _Session) -> None:
    call, held, is_last = await asyncio.to_thread(session.open), b"", False
    try:
        await socket.send_json({"ready": True})
        while not is_last:
            message = await _receive(socket, _SILENCE_SECONDS)
            if isinstance(message, bytes):
                held += message
            elif not (is_last := message.strip() == "end"):
                raise RefusalError(
                    422, "bad_request", "send audio as binary messages, and then `end`"
                )
            if is_last or len(held) >= _LEAST_BYTES:
                content, held = held, b""
                for update in await asyncio.to_thread(session.feed, call, content, is_last):
                    await socket.send_json(update.to_dict())
    finally:
        session.close()


async def _receive(socket: WebSocket, seconds: float) -> str | bytes:
    try:
        async with asyncio.timeout(seconds):
            message = await socket.receive()
    except TimeoutError:
        raise RefusalError(408, "too_slow", f"nothing came for {seconds} s") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"])
    content: str | bytes = message["text"] if message.get("bytes") is None else message["bytes"]
    return content


def _parse(message: str | bytes) -> Start:
    try:
        return Start.model_validate_json(message)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            f"`{fault['loc'][0]}`: {fault['msg']}" if fault["loc"] else "it must be a JSON object"
        )
        raise RefusalError(422, "bad_request", f"the first message: {cause}") from None
