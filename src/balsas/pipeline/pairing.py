"""Known and questioned recordings, each without the audio that it shares with the other side."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from balsas.audio.fingerprint import Fingerprint, Match, find_matches
from balsas.core.errors import InputError
from balsas.core.findings import AudioFinding, Code
from balsas.pipeline.exhibits import Analysed, Opened
from balsas.pipeline.sharing import Shared, is_one_recording


@dataclass(frozen=True)
class Common:
    """The audio that a reference and a probe have in common, as stretches of each."""

    in_reference: Shared
    in_probe: Shared
    is_one_recording: bool = False  # which is compared whole, and named as such

    @classmethod
    def of(
        cls,
        names: tuple[str, str],
        reference: Fingerprint,
        probe: Fingerprint,
        matches: Sequence[Match],
    ) -> "Common":
        if is_one_recording(reference, probe, matches):
            return cls(Shared(), Shared(), is_one_recording=True)
        return cls(
            Shared.of((match.reference for match in matches), names[1]),
            Shared.of((match.probe for match in matches), names[0]),
        )


@dataclass(frozen=True)
class Pending:
    """An opened recording, with the shared audio that its analysis is to leave out."""

    opened: Opened
    shared: Shared  # with the other side
    repeated: Shared  # in another recording of its own side
    findings: list[AudioFinding]

    def analyse(self) -> Analysed:
        """Analyse the recording without its shared and repeated audio.

        If that fails, the repeated audio is kept: excerpts of one known recording may overlap.
        """
        analysed = None
        if self.repeated:
            with suppress(InputError):
                analysed = self.opened.analyse(self.shared | self.repeated)
        analysed = analysed or self.opened.analyse(self.shared)
        return replace(analysed, findings=analysed.findings + self.findings)


def pair_off(known: Sequence[Opened], questioned: Sequence[Opened]) -> list[Pending]:
    """Find the audio that each recording shares with the others. The known ones come first."""
    across = [in_common(known, probe) for probe in questioned]
    pending = []
    for row, one in enumerate(known):
        others = [other for other in known if other.content != one.content]
        shared = _union([own[row].in_reference for own in across])
        pending.append(
            Pending(one, shared, _union([c.in_probe for c in in_common(others, one)]), [])
        )
    for probe, own in zip(questioned, across, strict=True):
        copy = AudioFinding(Code.SAME_RECORDING, probe.name, subject="a known recording")
        findings = [copy] * any(common.is_one_recording for common in own)
        pending.append(Pending(probe, _union([c.in_probe for c in own]), Shared(), findings))
    return pending


def in_common(references: Sequence[Opened], probe: Opened) -> list[Common]:
    found = find_matches([one.fingerprint for one in references], probe.fingerprint, thorough=True)
    return [
        Common(Shared(), Shared(), is_one_recording=True)
        if one.content == probe.content
        else Common.of((one.name, probe.name), one.fingerprint, probe.fingerprint, matches)
        for one, matches in zip(references, found, strict=True)
    ]


def _union(parts: Sequence[Shared]) -> Shared:
    return reduce(or_, parts, Shared())
