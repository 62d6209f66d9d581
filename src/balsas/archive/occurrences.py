"""Who occurs in an archive: a gallery's speakers, and unknown voices that recur."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from balsas.archive import recordings
from balsas.archive.results import Occurrence
from balsas.archive.searching import find_hits, hit_of, strangers_to
from balsas.backend.thresholds import Threshold
from balsas.core.arrays import Array
from balsas.core.errors import UsageError
from balsas.core.progress import Progress, tracked
from balsas.gallery import speakers
from balsas.gallery.takes import pooled
from balsas.pipeline.stores import Store
from balsas.store.search import View
from balsas.system.voiceprint import Probe, Voiceprint

_NEIGHBOURS, _SAMPLE = 6, 8
_LINK_RATE = 0.5  # of a voice's false links, which the test of whole groups then weeds out
_GROUP_SCORE = math.log(10)
_NAMING_RATE = 0.01


def query_for(archive: Store, gallery: Store, name: str) -> Probe:
    """Make a probe for the archive from the takes of a gallery's speaker."""
    with gallery.database.reading() as transaction:
        takes = speakers.takes_of(transaction, speakers.named(transaction, name))
    return archive.system.prepare(pooled(archive.system, takes))


def check_same_system(archive: Store, gallery: Store) -> None:
    remedy = "`gallery reenroll` makes a gallery with another"
    gallery.expect(archive.header()["fingerprint"], f"that of {archive.path}; {remedy}")


def enrolled_speakers(
    archive: Store, gallery: Store, false_alarm: float, progress: Progress
) -> tuple[list[Occurrence], list[str]]:
    """Search the archive for each of a gallery's speakers; return those found, and warnings.

    A speaker who is absent is listed with a chance of at most `false_alarm`.
    """
    with gallery.database.reading() as transaction:
        names = [name for (name,) in transaction.execute("SELECT name FROM speakers ORDER BY name")]

    def occurrence(name: str, query: Probe, view: View) -> Occurrence:
        count = recordings.count_recordings(view.transaction)
        least = Threshold.at(false_alarm, count, archive.system.own.tail, strangers_to(view, query))
        return Occurrence(name, find_hits(view, query, None, least.score))

    found, warnings = [], []
    for name in tracked(names, len(names), "Searching", progress):
        one, notes = archive.finder.run(
            "auto", partial(occurrence, name, query_for(archive, gallery, name))
        )
        found += [one] if one.hits else []
        warnings += notes
    return sorted(found, key=lambda one: -one.hits[0].score), warnings


def recurring_voices(view: View, gallery: Store | None, progress: Progress) -> list[Occurrence]:
    """Cluster the archive's voices, and return the groups that span several recordings.

    A high-scoring pair joins two groups if their voices also agree on average. The largest group
    comes first.
    """
    store = view.finder.store
    links = np.array(list(_links(view, progress))).reshape(-1, 3)
    pairs = links[np.argsort(-links[:, 0], kind="stable"), 1:].astype(int)
    contents = recordings.contents_of(view.transaction, np.unique(pairs).tolist())
    groups = {key: [key] for key in np.unique(pairs).tolist()}

    def scores(known: list[int], others: list[int]) -> Array:
        """Score stored voices against each other: (others, known, 2), the score and the llr."""
        held = [store.one(view.transaction, key) for key in known]
        queries = (_query(view, store.one(view.transaction, key)) for key in others)
        return np.array([np.transpose(store.system.score(held, one)[:2]) for one in queries])

    for first, second in pairs.tolist():
        large, small = sorted((groups[first], groups[second]), key=len, reverse=True)
        if large is not small and scores(_some(large), _some(small))[..., 0].mean() > _GROUP_SCORE:
            large += small
            groups |= dict.fromkeys(small, large)

    found = []
    for group in {id(group): group for group in groups.values()}.values():
        if len({contents[key] for key in group}) < 2 or (
            gallery and _is_enrolled(view, gallery, group)
        ):
            continue
        sample = _some(group)
        is_other = np.not_equal.outer(sample, group)[..., None]
        means = (scores(group, sample) * is_other).sum(axis=0) / is_other.sum(axis=0)
        rows = sorted(zip(means.tolist(), group, strict=True))
        best = {contents[key]: hit_of(view, key, *figures) for figures, key in rows}
        found.append(sorted((hit for hit in best.values() if hit), key=lambda hit: -hit.score))
    found.sort(key=lambda hits: (-len(hits), [hit.path for hit in hits]))
    return [Occurrence(f"unknown-{number}", hits) for number, hits in enumerate(found, 1)]


def _links(view: View, progress: Progress) -> Iterator[tuple[float, int, int]]:
    """Yield (score, voiceprint, neighbour) for each voice's best matches in other recordings."""
    tail = view.finder.store.system.own.tail
    everyone = (
        item for batch in view.finder.store.batches(view.transaction) for item in batch.items()
    )
    for key, voiceprint in tracked(everyone, view.state.size, "Linking voices", progress):
        query = _query(view, voiceprint)
        ranking = view.rank(query, 4 * _NEIGHBOURS)
        least = Threshold.at(_LINK_RATE, view.state.size, tail, strangers_to(view, query)).score
        own = recordings.contents_of(view.transaction, [key])
        near = zip(ranking.scores[: 4 * _NEIGHBOURS].tolist(), ranking.keys.tolist(), strict=False)
        yield from [
            (score, key, other) for score, other in near if score > least and other not in own
        ][:_NEIGHBOURS]


def _query(view: View, voiceprint: Voiceprint) -> Probe:
    if not (query := view.finder.store.system.as_probe(voiceprint)):
        name = view.finder.store.system.recipe.name
        cause = f"{name} cannot compare two stored voices; index with neural or gmm-ubm"
        raise UsageError("unknown_method", cause)
    return query


def _some(group: list[int]) -> list[int]:
    """Take an evenly spaced sample of a group."""
    return group[:: -(-len(group) // _SAMPLE)]


def _is_enrolled(view: View, gallery: Store, group: list[int]) -> bool:
    queries = [_query(view, view.finder.store.one(view.transaction, key)) for key in _some(group)]

    def is_named(own: View, query: Probe) -> bool:
        if not len((best := own.rank(query, 1)).keys):
            return False
        strangers = own.strangers(query, int(best.keys[0]))
        least = Threshold.at(_NAMING_RATE, own.state.size, gallery.system.own.tail, strangers)
        return bool(best.scores[0] >= least.score)

    return gallery.finder.run("auto", lambda own: any(is_named(own, one) for one in queries))[0]
