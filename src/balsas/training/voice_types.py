"""Examples of men's, women's and children's voices, in recorded and simulated conditions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from balsas.core.arrays import Array
from balsas.core.method import Band
from balsas.core.parallel import map_in_order
from balsas.core.progress import Progress, tracked
from balsas.methods.frames.long_term import LongTerm
from balsas.system.base import System
from balsas.system.voice_types import type_inputs
from balsas.training.takes import Augmenter, Session

# Of each session, by sex. There are few children, and more men than are needed.
_TAKES, _CHILDREN_TAKES = {"m": 1, "f": 2}, 12
_SECONDS = 3.0, 10.0  # the least that a case takes, and the most that pitch is measured on


class TypeExamples(NamedTuple):
    inputs: Array
    is_man: Array
    is_child: Array
    speakers: Array


def type_examples(
    system: System,
    sessions: Sequence[Session],
    augmenter: Augmenter,
    threads: int,
    progress: Progress,
) -> TypeExamples:
    """`system` has the default network. Children are those of the population "children"."""

    def examples(session: Session) -> list[tuple[Array, bool, bool, str]]:
        is_child = session.group[0] == "children"
        count = _CHILDREN_TAKES if is_child else _TAKES.get(session.sex, 0)
        rows = []
        for made in augmenter.takes(session, range(0, 3 * count, 3)) if count else ():
            if made.speech.condition.speech_seconds >= _SECONDS[0]:
                pitch = LongTerm.of(made.speech, Band.NARROW, _SECONDS[1]).median_pitch
                inputs = type_inputs(system.analyse(made.speech), pitch)
                rows.append(
                    (inputs, session.sex == "m" and not is_child, is_child, session.speaker)
                )
        return rows

    found = tracked(map_in_order(examples, sessions, threads), len(sessions), "Voices", progress)
    return TypeExamples(*map(np.array, zip(*(row for own in found for row in own), strict=True)))
