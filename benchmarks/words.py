"""`word-frequency` beside the plain version, cross-validated by speaker, and a check on topic."""

import csv
import re
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import parse_arguments

import balsas
from balsas.formats.population import read_population
from balsas.metrics.summary import summarise
from balsas.words.fitting import fit_system
from balsas.words.population import Population

FOLDS, KNOWN_EACH, PROBES_EACH = 4, 5, 10
HESITATIONS = {"uh", "um", "uhhuh", "huh", "hmm"}


class Text(NamedTuple):
    speaker: str
    sex: str
    meetings: set[str]
    words: list[str]


def words_of(path):
    return re.findall(r"[\w']+", path.read_text(encoding="utf-8").lower())


def terms_of(words):
    return Counter(words) + Counter(pairwise(words))


def plain_version(texts):
    """Doddington's mean log ratio over the 1,000 commonest terms, smoothed by 3,000."""
    pooled = Counter()
    for words in texts:
        pooled.update(terms_of(words))
    terms, totals = zip(*pooled.most_common(1000), strict=True)
    rates = np.array(totals) / sum(totals)

    def score(known, probes):
        own, asked = (
            np.array([[counts[t] for t in terms] for counts in (terms_of(x.words) for x in side)])
            for side in (known, probes)
        )
        logs = np.log((own + 3000 * rates) / (own.sum(1, keepdims=True) + 3000) / rates)
        return logs @ asked.T / asked.sum(1)

    return score


def draw(sessions, known_words, questioned_words, rng):
    """Known texts that run on through a speaker's meetings, and questioned ones from one each."""
    known, probes = [], []
    for own in sessions.values():
        own = [own[index] for index in rng.permutation(len(own))]
        for one in [one for one in own if len(one.words) >= questioned_words][:PROBES_EACH]:
            start = rng.integers(len(one.words) - questioned_words + 1)
            probes.append(one._replace(words=one.words[start : start + questioned_words]))
        for first in range(min(len(own), KNOWN_EACH)):
            words, meetings = [], set()
            for one in own[first:] + own[:first]:
                if len(words) < known_words:
                    words, meetings = words + one.words, meetings | one.meetings
            if len(words) >= known_words:
                known.append(own[0]._replace(meetings=meetings, words=words[:known_words]))
    return known, probes


def llrs_of(system, known, probes, pairs, dropped=frozenset()):
    first, second = (
        [" ".join(w for w in text.words if w not in dropped).encode() for text in side]
        for side in (known, probes)
    )
    return balsas.score([(first[i], second[j]) for i, j in pairs], system=system).values


def report(name, values, is_target, is_calibrated=True):
    found = summarise(values, is_target, 0.01)
    costs = f", Cllr {found.cllr:.3f}, min Cllr {found.min_cllr:.3f}" * is_calibrated
    print(f"  {name:28} EER {found.eer:.1f}%{costs}, {np.isnan(values).sum()} refused")


def other_genre(shared):
    """What the shipped parameters give strangers who read books aloud."""
    readers = defaultdict(list)
    with (shared / "speech/train/manifest.tsv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            readers[row["speaker"]].append(row["text"])
    texts = [" ".join(own).encode() for own in readers.values()][:40]
    pairs = [(one, other) for at, one in enumerate(texts) for other in texts[:at]]
    llrs = balsas.score(pairs, method="word-frequency").values
    print(
        f"Books, {len(llrs)} pairs of strangers: {np.isnan(llrs).sum()} refused, median llr "
        f"{np.nanmedian(llrs):.2f}, {np.mean(llrs > np.log(10)):.1%} with a ratio over 10"
    )


def main():
    arguments = parse_arguments(__doc__, render=False, lengths=["2000/500"], repeats=5)
    utterances = read_population(arguments.shared / "transcripts")
    sessions = defaultdict(list)
    for one in utterances:
        sessions[one.speaker].append(Text(one.speaker, one.sex, {one.session}, words_of(one.path)))
    rng, columns = np.random.default_rng(1), defaultdict(list)
    # With so few speakers, one dealing of the folds can be off by two points of EER.
    orders = [
        sorted(sessions, key=lambda s: (sessions[s][0].sex, len(sessions[s]) > 2, rng.random()))
        for _ in range(arguments.repeats)
    ]
    for order, fold in product(orders, range(FOLDS)):
        held = {speaker: sessions[speaker] for speaker in order[fold::FOLDS]}
        plain = plain_version(t.words for s in sessions if s not in held for t in sessions[s])
        system, _ = fit_system(Population.read([u for u in utterances if u.speaker not in held]))
        with tempfile.TemporaryDirectory() as folder:
            system.save(file := Path(folder, "system.npz"))
            for lengths in arguments.lengths:
                known, probes = draw(held, *map(int, lengths.split("/")), rng)
                rows = [
                    (i, j, a.speaker == b.speaker, bool(a.meetings & b.meetings))
                    for (i, a), (j, b) in product(enumerate(known), enumerate(probes))
                    if a.sex == b.sex and not (a.speaker == b.speaker and a.meetings & b.meetings)
                ]
                first, second, *labels = np.array(rows).T
                pairs = [*zip(first, second, strict=True)]
                scores = [
                    llrs_of(file, known, probes, pairs),
                    llrs_of(file, known, probes, pairs, HESITATIONS),
                    plain(known, probes)[first, second],
                ]
                columns[lengths].append(np.array([*labels, *scores]))
    for lengths, parts in columns.items():
        same, met, ours, edited, plain = np.hstack(parts)
        same, met = same > 0, met > 0
        print(f"{lengths} words: {same.sum()} target and {(~same & ~met).sum()} nontarget trials")
        report("word-frequency", ours[~met], same[~met])
        report("without hesitations", edited[~met], same[~met])
        report("plain", plain[~met], same[~met], False)
        print(f" Against {met.sum()} nontarget trials whose sides share a meeting:")
        report("word-frequency", ours[same | met], same[same | met])
        report("plain", plain[same | met], same[same | met], False)
        for name, own in (("one meeting", met), ("other meetings", ~met & ~same)):
            mean, misleading = np.nanmean(ours[own]), np.mean(ours[own] > np.log(10))
            print(f"  strangers in {name}: mean llr {mean:.2f}, {misleading:.1%} over 10")
    other_genre(arguments.shared)


if __name__ == "__main__":
    main()
