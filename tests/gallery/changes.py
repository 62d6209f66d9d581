"""Changes a gallery in child processes that are killed at random, and checks it each time."""

import os
import random
import signal
import sys
import time

import balsas
from synthetic import enrol, fill


def apply(held, action, speaker, occasion):
    name, after = f"s{speaker}", dict(held)
    if action == "enrol":
        after[name] = held.get(name, frozenset()) | {f"{occasion:016}"}
    elif action == "remove":
        after.pop(name, None)
    return after


def plan(seed):
    rng = random.Random(seed)
    while True:
        yield (
            rng.choice(["enrol", "enrol", "remove", "reorganise"]),
            rng.randrange(40),
            rng.randrange(4),
        )


def contents(gallery):
    return {one.name: frozenset(take.id for take in one.takes) for one in gallery.list().speakers}


def work(gallery, seed, pipe):
    for action, speaker, occasion in plan(seed):
        if action == "enrol":
            enrol(gallery, speaker, occasion)
        elif action == "reorganise":
            gallery.reorganize()
        elif f"s{speaker}" in contents(gallery):
            gallery.remove(f"s{speaker}")
        os.write(pipe, b".")


def main(path, kills):
    gallery = fill(balsas.Gallery(path, method="gmm-ubm"), range(20))
    gallery.reorganize()
    held, interrupted, rng = contents(gallery), 0, random.Random(0)
    for seed in range(kills):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                work(gallery, seed, writer)
            finally:
                os._exit(1)
        os.close(writer)
        time.sleep(rng.uniform(0.005, 0.08))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        interrupted += gallery.path.with_name(gallery.path.name + "-journal").exists()
        steps = plan(seed)
        with os.fdopen(reader, "rb") as acknowledged:
            for _ in acknowledged.read():
                held = apply(held, *next(steps))
        assert gallery.check().warnings == []
        found = contents(gallery)
        assert found in (held, apply(held, *next(steps)))
        held = found
    print(interrupted)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
