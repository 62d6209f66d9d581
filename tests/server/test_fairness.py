"""No client can shut the others out, and guessing stays slow."""

import asyncio
import itertools
from contextlib import suppress

import pytest
from starlette.exceptions import HTTPException

from balsas.server.admission import Arrival, UploadQueue
from balsas.server.errors import RefusalError
from balsas.server.failures import Failures
from balsas.server.keys import Key

ONE, OTHER = Key("one", ("verify",)), Key("other", ("verify",))


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def guesses(failures, clock, keys, seconds, digests):
    """The rejections that these keys are told of, if each tries twice a second."""
    told = 0
    for _ in range(2 * seconds):
        clock.now += 0.5
        for key in keys:
            with suppress(RefusalError):
                failures.check(key, "Ona", digest := next(digests))
                failures.note(key, "Ona", False, digest)
                told += 1
        yield told


@pytest.mark.parametrize("is_repeat", [False, True])
def test_a_client_that_keeps_failing_leaves_the_true_caller_a_turn(is_repeat):
    failures = Failures(clock := Clock())
    digests = itertools.repeat("same") if is_repeat else map(str, itertools.count())
    for told in guesses(failures, clock, [ONE], 3600, digests):
        failures.check(ONE if is_repeat else OTHER, "Ona", "true")
        failures.check(ONE, "Jonas")
        assert told <= 15 + clock.now / 300
    assert told == 24


def test_many_keys_together_meet_the_ceiling():
    failures, keys = Failures(clock := Clock()), [Key(str(n), ()) for n in range(30)]
    told = [*guesses(failures, clock, keys, 901, itertools.repeat(None))]
    assert told[1790] == 20 < told[-1] <= 40


def test_guesses_made_side_by_side_are_not_all_answered():
    failures = Failures(clock := Clock())
    for _ in range(5):
        failures.note(ONE, "Ona", False)
    with pytest.raises(RefusalError):  # it passed `check` before those ended
        failures.note(ONE, "Ona", True)
    clock.now += 1
    failures.check(ONE, "Ona")  # an attempt that ends in an error takes no turn
    failures.note(ONE, "Ona", True)
    failures.note(ONE, "Ona", False)
    failures.check(ONE, "Ona")


def test_a_trickling_upload_gives_way_and_a_brisk_one_does_not():
    async def arriving(size):
        (parts := asyncio.Queue()).put_nowait({"body": bytes(size), "more_body": True})
        queue.enter(arrival := Arrival(parts.get, clock), "one")
        await arrival.receive()
        waiting = asyncio.create_task(arrival.receive())
        await asyncio.sleep(0)
        return waiting

    async def run():
        brisk, trickling = await arriving(10**6), await arriving(10)
        assert queue.is_full
        clock.now += 2
        assert not queue.is_full
        newcomer = await arriving(10)
        with pytest.raises(HTTPException, match="408"):
            await trickling
        with pytest.raises(RefusalError, match="full"):
            await arriving(10)
        queue.enter(Arrival(None, clock), "other")  # from its reserve
        with pytest.raises(RefusalError, match="full"):
            queue.enter(Arrival(None, clock), "other")
        assert not brisk.done() and not newcomer.done() and len(queue) == 3

    queue, clock = UploadQueue(2), Clock()
    asyncio.run(run())
