"""A record of each verification, identification and search, in the audit log and the metrics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from balsas.core.errors import BalsasError
from balsas.server.access import Caller
from balsas.server.service import Service


@dataclass
class Decision:
    facts: dict[str, object]
    outcome: str = ""

    def made(self, outcome: str, **facts: object) -> None:
        """Give the outcome for the metrics, and further facts for the audit log."""
        self.outcome = outcome
        self.facts |= facts


@contextmanager
def deciding(service: Service, kind: str, caller: Caller, **facts: object) -> Iterator[Decision]:
    """Record the decision that the block makes, or its refusal, before anyone is told of it."""
    decision, start = Decision(facts), time.perf_counter()
    try:
        yield decision
    except BalsasError as error:
        service.metrics.decided(kind, "slowed" if error.code == "too_many_failures" else "refused")
        service.audit.record(kind, caller, **decision.facts, error=error.code)
        raise
    service.audit.record(kind, caller, **decision.facts)
    service.metrics.decided(kind, decision.outcome, time.perf_counter() - start)
