"""From a ranking of voiceprints to the names of their speakers."""

from balsas.gallery import speakers
from balsas.gallery.results import Candidate
from balsas.store.search import Ranking, View


def candidates_of(view: View, ranking: Ranking, top: int) -> list[Candidate]:
    owners = speakers.owners(view.transaction, ranking.keys[:top].tolist())
    figures = zip(owners, ranking.llrs.tolist(), ranking.scores.tolist(), strict=False)
    return [
        Candidate(
            owner.name,
            llr,
            score,
            metadata=owner.metadata,
            watch_lists=speakers.lists_of(view.transaction, owner),
        )
        for owner, llr, score in figures
    ]
