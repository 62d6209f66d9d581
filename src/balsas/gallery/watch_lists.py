"""Named lists of speakers to watch for, each with its own false-alarm rate."""

import json
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from balsas.backend.thresholds import Threshold, parse_rate
from balsas.core.errors import UsageError
from balsas.core.names import clean_name
from balsas.core.refusals import attempt
from balsas.gallery import speakers
from balsas.gallery.results import Alert, WatchList
from balsas.store.database import Transaction
from balsas.store.search import Ranking, View
from balsas.store.voiceprints import SMALL
from balsas.system.voiceprint import Probe

USUAL_RATE = 0.01

# Lists by name, or with a rate for each in place of its own.
Chosen = str | Iterable[str] | Mapping[str, float | str | None] | None

_SCORED_WHOLE = 100  # members; a longer list in a large gallery goes through the index
_SHORTLIST = 50


def all_lists(transaction: Transaction) -> list[WatchList]:
    size = "(SELECT count(*) FROM watched WHERE list = name)"
    rows = transaction.execute(f"SELECT name, false_alarm, {size} FROM watch_lists ORDER BY name")
    return [WatchList(*row) for row in rows]


def chosen_lists(transaction: Transaction, chosen: Chosen) -> list[WatchList]:
    """The lists that are named, or all of them for None."""
    lists = {one.name: one for one in all_lists(transaction)}
    if chosen is None:
        return [*lists.values()]
    names = [chosen] if isinstance(chosen, str) else chosen
    found = []
    for name, rate in (names if isinstance(names, Mapping) else dict.fromkeys(names)).items():
        if (own := lists.get(clean_name(name))) is None:
            raise _unknown(name, lists)
        rate = own.false_alarm if rate is None else parse_rate(rate, "--watch-list")
        found.append(WatchList(own.name, rate, own.speakers))
    return found


def parse_choices(typed: Sequence[str] | None) -> Chosen:
    """From NAME or NAME=RATE, as often as given. With none, every list is meant."""
    pairs = (one.partition("=") for one in typed or ())
    return {name: rate or None for name, _, rate in pairs} or None


def list_name(name: object) -> str:
    if "=" in (cleaned := clean_name(name)):
        raise UsageError("bad_name", f"{cleaned!r}: a watch-list's name cannot hold '='")
    return cleaned


def save(transaction: Transaction, name: str, rate: float | None = None) -> None:
    """Make a list unless it exists, and set its rate if one is given."""
    transaction.execute("INSERT OR IGNORE INTO watch_lists VALUES (?, ?)", (name, USUAL_RATE))
    if rate is not None:
        transaction.execute("UPDATE watch_lists SET false_alarm = ? WHERE name = ?", (rate, name))


def join(transaction: Transaction, speaker: int, names: Iterable[str]) -> None:
    for name in names:
        save(transaction, name)
        transaction.execute("INSERT OR IGNORE INTO watched VALUES (?, ?)", (name, speaker))


def leave(transaction: Transaction, speaker: int, name: str) -> None:
    transaction.execute("DELETE FROM watched WHERE list = ? AND speaker = ?", (name, speaker))


def delete(transaction: Transaction, name: str) -> None:
    chosen_lists(transaction, name)
    transaction.execute("DELETE FROM watched WHERE list = ?", (name,))
    transaction.execute("DELETE FROM watch_lists WHERE name = ?", (name,))


def rank_within(view: View, probe: Probe, lists: Sequence[WatchList]) -> Ranking:
    """Rank the members of some lists against a probe."""
    members = (
        "FROM speakers JOIN watched ON speaker = id WHERE list IN (SELECT value FROM json_each(?))"
    )
    names = json.dumps([one.name for one in lists])
    if view.state.size <= SMALL or sum(one.speakers for one in lists) <= _SCORED_WHOLE:
        rows = view.transaction.execute(f"SELECT DISTINCT voiceprint {members}", (names,))
        return view.score([key for (key,) in rows], probe)
    ranking = view.rank(probe, _SHORTLIST)
    query = f"SELECT voiceprint {members} AND voiceprint IN (SELECT value FROM json_each(?))"
    rows = view.transaction.execute(query, (names, json.dumps(ranking.keys.tolist())))
    kept = np.isin(ranking.keys, [key for (key,) in rows])
    return Ranking(ranking.keys[kept], ranking.scores[kept], ranking.llrs[kept], ranking.models)


def threshold_of(
    view: View, probe: Probe, own: WatchList, key: int | None, tries: int
) -> Threshold:
    """A list's threshold for the voiceprint `key`, if a recording is searched for `tries` times."""
    strangers = None if key is None or probe.text else view.strangers(probe, key)
    tail = view.finder.store.system.own.tail
    return Threshold.at(own.false_alarm, own.speakers * tries, tail, strangers)


def watch(
    view: View, probe: Probe, lists: Sequence[WatchList] | None = None, tries: int = 1
) -> list[Alert]:
    """An alert for each list, of all by default, whose best member reaches its threshold."""
    alerts = []
    for own in all_lists(view.transaction) if lists is None else lists:
        ranking = attempt(lambda one: rank_within(view, probe, [one]), own)
        if not ranking or not len(ranking.keys) or ranking.scores[0] < 0:  # no threshold is lower
            continue
        key, score, llr = int(ranking.keys[0]), float(ranking.scores[0]), float(ranking.llrs[0])
        if threshold_of(view, probe, own, key, tries).accepts(score):
            (speaker,) = speakers.owners(view.transaction, [key])
            alerts.append(Alert("watch_list", own.name, speaker.name, llr, score, speaker.metadata))
    return sorted(alerts, key=lambda one: -(one.score or 0))


def _unknown(name: str, lists: Iterable[str]) -> UsageError:
    known = ", ".join(map(repr, lists)) or "none"
    return UsageError(
        "unknown_watch_list", f"the gallery has no watch-list {name!r}; it has {known}"
    )
