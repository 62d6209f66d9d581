"""Searching a store for the voiceprints most like a probe, exhaustively or from a shortlist."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np

from balsas.backend.tail import LEAST_STRANGERS, Strangers
from balsas.core.arrays import Array
from balsas.core.errors import InputError, UnavailableError, UsageError
from balsas.core.refusals import attempt, score_each
from balsas.formats.blobs import DamagedBlobError
from balsas.store.database import Transaction
from balsas.store.index import Index, StaleIndexError
from balsas.store.tree import MOST_SPEAKERS
from balsas.store.voiceprints import SMALL, State, Voiceprints
from balsas.system.voiceprint import Probe, Voiceprint

Way = Literal["auto", "exhaustive", "index", "tree", "tree-svm"]
Made = TypeVar("Made")

_FEWEST, _SHORTLIST, _DEEPEST, _GROWTH = 12, 128, 300, 3
_DEVIATIONS = 3.5
SAMPLE = 100  # voiceprints that show what strangers score


class Ranking(NamedTuple):
    """Voiceprint ids with their exact scores, best first."""

    keys: Array
    scores: Array
    llrs: Array
    models: int  # that were scored, with a tree's inner nodes


def _ranked(columns: Array) -> Ranking:
    keys, scores, llrs = columns[:, np.argsort(-columns[1], kind="stable")]
    return Ranking(keys.astype(int), scores, llrs, len(keys))


_NOTHING = _ranked(np.zeros((3, 0)))


@dataclass(frozen=True)
class View:
    """A snapshot of a store, with the search strategy to use on it."""

    finder: "Finder"
    transaction: Transaction
    state: State
    way: Way

    def rank(self, query: Probe, top: int, inner_threshold: float = -np.inf) -> Ranking:
        """Rank voiceprints against a probe, by the view's search strategy.

        The first is the true best, as far as the strategy allows. Lower ranks are less sure.
        """
        store = self.finder.store
        if self.way == "exhaustive":
            return self.score(None, query)
        if self.way == "index":
            return self.deepened(query, max(2 * top, _FEWEST), lambda found: found.scores[0])
        with _as_stale():
            if self.way == "tree":
                size, route = self.state.size, query.route
                found = store.tree.search(self.transaction, size, route, inner_threshold)
            else:
                found = self.remembered("tree-svm", self._sharpened).search(query.route)
        return self.score(found.leaves, query)._replace(models=found.models)

    def deepened(
        self, query: Probe, first: int, bar: Callable[[Ranking], float], worth: float = -np.inf
    ) -> Ranking:
        """Score the index's shortlist in growing steps, until a step falls well short of `bar`.

        Past the usual depth it goes on only while steps bring scores above `bar` and `worth`.
        """
        keys: list[int] = []
        found, done, end, most = _NOTHING, 0, first, max(_DEEPEST, first)
        while done < self.state.size:
            if len(keys) < min(end, self.state.size):
                with _as_stale():
                    keys = self.finder.store.vectors.nearest(
                        self.transaction, self.state, query.route, max(_SHORTLIST, _GROWTH * end)
                    )
            step = self.score([*set(keys[:end]) - set(found.keys.tolist())], query)
            found = _ranked(np.hstack([np.array(found[:3]), np.array(step[:3])]))
            rest, least = step.scores[int(not done) :], bar(found)
            if not len(rest) or rest.mean() + _DEVIATIONS * rest.std() < least:
                break
            if end >= most and rest[0] <= max(least, worth):
                break
            done, end = end, _GROWTH * end
        return found

    def likeliest(self, query: Probe) -> Ranking:
        """Rank only the likeliest voiceprints, which saves scoring most of a small store too."""
        if self.state.size > SMALL or self.finder.store.has_short_vectors:
            return self.rank(query, 2)
        routes = self.routes()
        keys = sorted(routes, key=lambda key: -routes[key] @ query.route)
        return self.score(keys[:_FEWEST], query)

    def score(self, keys: list[int] | None, query: Probe) -> Ranking:
        """Score and rank the voiceprints `keys`, or all for None, omitting unscorable pairs."""
        return self._score_trials(self._batches(keys), query)

    def strangers(self, query: Probe, candidate: int | None = None) -> Strangers:
        """Score a sample of other voiceprints against a probe and against its candidate."""
        store, sample = self.finder.store, self._sample()
        others = {key: one for key, one in sample.items() if key != candidate}
        if len(others) < LEAST_STRANGERS:
            return Strangers(np.zeros(0))

        def scores(probe: Probe) -> Array:
            return (attempt(partial(self._score_trials, [others]), probe) or _NOTHING).scores

        if candidate is None:
            return Strangers(scores(query))
        own = store.system.as_probe(sample.get(candidate) or store.one(self.transaction, candidate))
        theirs = scores(own) if own else np.zeros(0)
        return Strangers(scores(query), theirs if len(theirs) else None)

    def _sample(self) -> Mapping[int, Voiceprint]:
        """Return a sample spread over the order of enrolment, fixed until the store changes."""

        def read() -> dict[int, Voiceprint]:
            ends = "SELECT (SELECT min(id) FROM voiceprints), (SELECT max(id) FROM voiceprints)"
            first, last = self.transaction.execute(ends).fetchone()
            marks = np.linspace(first, last, SAMPLE, endpoint=False)
            after = "SELECT id FROM voiceprints WHERE id >= ? ORDER BY id LIMIT 1"
            keys: list[int] = []
            for mark in marks.tolist():
                start = max(int(mark), keys[-1] + 1 if keys else 0)
                keys += self.transaction.execute(after, (start,)).fetchone() or ()
            batches = self.finder.store.batches(self.transaction, keys)
            return {key: batch[key] for batch in batches for key in batch}

        if self.state.size < LEAST_STRANGERS:
            return {}
        return self.roster() if self.state.size <= SAMPLE else self.remembered("sample", read)

    def _score_trials(self, batches: Iterable[Mapping[int, Voiceprint]], query: Probe) -> Ranking:
        system, columns, refusals = self.finder.store.system, [np.zeros((3, 0))], []
        for batch in batches:
            known = list(batch.values())
            try:
                ratios = system.score(known, query)
                columns.append(np.array([[*batch], ratios.score, ratios.llr]))
            except InputError as error:
                refusals.append(error)
                scores, _ = score_each(lambda some: system.score(some, query).score, known)
                llrs, _ = score_each(lambda some: system.score(some, query).llr, known)
                columns.append(np.array([[*batch], scores, llrs])[:, np.isfinite(scores)])
        found = _ranked(np.concatenate(columns, axis=1))
        if refusals and not found.models:
            raise refusals[0]
        return found

    def roster(self) -> Mapping[int, Voiceprint]:
        """Return a small store's voiceprints, cached. After a change only new ones are read."""

        def read() -> dict[int, Voiceprint]:
            old = self.finder.memory.get("roster", (0, {}))[1]
            keys = [key for (key,) in self.transaction.execute("SELECT id FROM voiceprints")]
            new = self.finder.store.batches(self.transaction, [k for k in keys if k not in old])
            return {k: old[k] for k in keys if k in old} | {k: b[k] for b in new for k in b}

        return self.remembered("roster", read)

    def routes(self) -> Mapping[int, Array]:
        route_of = self.finder.store.system.route_of
        return self.remembered("routes", lambda: {k: route_of(v) for k, v in self.roster().items()})

    def remembered(self, name: str, make: Callable[[], Made]) -> Made:
        """Cache the result of `make` under `name` until the voiceprints change."""
        revision, value = self.finder.memory.get(name, (None, None))
        if revision != self.state.revision:
            value = make()
            self.finder.memory[name] = self.state.revision, value
        return cast("Made", value)

    def _batches(self, keys: list[int] | None) -> Iterable[Mapping[int, Voiceprint]]:
        if self.state.size > SMALL:
            return self.finder.store.batches(self.transaction, keys)
        roster = self.roster()
        if not set(keys or ()) <= roster.keys():
            raise StaleIndexError
        batch = roster if keys is None else {key: roster[key] for key in sorted(keys)}
        return [batch] if batch else []

    def _sharpened(self) -> Any:
        from balsas.store.machines import SharpenedTree

        outline = self.finder.store.tree.outline(self.transaction)
        if sorted(outline.leaves()) != sorted(self.routes()):
            raise StaleIndexError
        return SharpenedTree(outline, self.routes())


class Finder:
    """Runs searches on a store, choosing the strategy and rebuilding stale indexes."""

    def __init__(self, store: Voiceprints) -> None:
        self.store = store
        self.memory: dict[str, tuple[int, Any]] = {}

    def run(self, way: Way, work: Callable[[View], Made]) -> tuple[Made, list[str]]:
        """Run `work` on a snapshot of the store; return its result and any warnings.

        A stale index is rebuilt first.
        """
        store, warnings = self.store, list[str]()
        store.system  # noqa: B018  (loading it must not hold up writers)
        for is_last in (False, True):
            with store.database.reading() as transaction:
                state = store.state(transaction)
                chosen = self._choose(way, state.size)
                index = self._index(chosen)
                try:
                    if index is None or store.is_fresh(transaction, index):
                        return work(View(self, transaction, state, chosen)), warnings
                except StaleIndexError:
                    pass
            assert index
            try:
                if not is_last:
                    with store.database.writing() as transaction:
                        store.rebuild(transaction, index)
                    warnings = [f"{store.database.path}: its {index.name} was built anew"]
            except UnavailableError as error:
                if not error.code.endswith("unwritable"):
                    raise
                break
        cause = "its index could not be built, so every voiceprint was scored"
        return self.run("exhaustive", work)[0], [f"{store.database.path}: {cause}"]

    def view(self, transaction: Transaction) -> View:
        """A snapshot for scoring given voiceprints, which needs no index."""
        return View(self, transaction, self.store.state(transaction), "exhaustive")

    def _choose(self, way: Way, size: int) -> Way:
        if way == "auto":
            index = self.store.usual_index(size)
            return "exhaustive" if not index else "tree" if index is self.store.tree else "index"
        most = {"tree": MOST_SPEAKERS, "tree-svm": SMALL}.get(way, size)
        if size > most:
            raise UsageError("bad_search", f"--search {way} is for at most {most:,} speakers")
        if way == "index" and not self.store.has_short_vectors:
            name = self.store.system.recipe.name
            raise UsageError("bad_search", f"{name} has no vector index; use --search tree")
        return way if size > (SMALL if way == "index" else 0) else "exhaustive"

    def _index(self, way: Way) -> Index | None:
        return {"exhaustive": None, "index": self.store.vectors}.get(way, self.store.tree)


@contextmanager
def _as_stale() -> Iterator[None]:
    """Treat a damaged index as stale: it is derived data, and can be built again."""
    try:
        yield
    except DamagedBlobError as error:
        raise StaleIndexError from error
