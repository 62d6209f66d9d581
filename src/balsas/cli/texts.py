"""Results as people read them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from balsas.core.settings import spell_setting
from balsas.core.turns import bridged, spell_times
from balsas.core.verbal import two_figures

if TYPE_CHECKING:
    from pathlib import Path

    from balsas.backend.fitting import Validation
    from balsas.case.results import CaseResult, CaseVerification
    from balsas.core.results import ComparedRecording, Comparison, Diarization, Evaluation
    from balsas.inspection.inspect import Inspection, Measures
    from balsas.pipeline.catalogue import MethodEntry
    from balsas.training.train import Training
    from balsas.words.results import TranscriptComparison

_COLUMNS = {
    "eer": ("EER %", ".2f"),
    "min_dcf": ("minDCF", ".3f"),
    "cllr": ("Cllr", ".3f"),
    "min_cllr": ("min Cllr", ".3f"),
    "frr_at_zero_far": ("FRR % at FAR 0", ".1f"),
    "far_at_zero_frr": ("FAR % at FRR 0", ".1f"),
}


def comparison_text(result: Comparison | TranscriptComparison) -> str:
    import textwrap

    from balsas.core.results import Comparison

    limit = "; the limit of what the calibration data supports" if result.bounded else ""
    log10 = result.llr / math.log(10)
    lines = [
        f"Likelihood ratio: {ratio_text(result.llr)} (log10 {log10:+.1f}{limit})",
        textwrap.fill(result.statement, 90),
        "",
    ]
    if not isinstance(result, Comparison):
        return "\n".join([*lines, *_transcript_lines(result)])
    for known in result.known:
        lines += [f"Known:      {known.path}", f"            {_measures(known)}"]
        if sum(end - start for start, end in bridged(known.intervals)) < known.seconds / 2:
            lines.append(f"            at {spell_times(known.intervals)}")
    questioned = result.questioned
    lines += [f"Questioned: {questioned.path}", f"            {_measures(questioned)}"]
    if len(questioned.speakers) > 1:
        lines += [
            f"            {one.name}, channel {one.channel}: ratio {ratio_text(one.llr)}, "
            f"{one.speech_seconds:.1f} s of speech at {spell_times(one.intervals)}"
            for one in questioned.speakers
        ]
    best = max(questioned.speakers, key=lambda speaker: speaker.score)
    if best.says_text is not None:
        lines.append(f"Text:       {'as given' if best.says_text else 'not what was given'}")
    method = f"{result.method} {_settings(result.settings)}".strip()
    made_by = f"system {result.system}; diarizer {result.diarizer}"
    return "\n".join([*lines, f"Method:     {method} ({made_by})"])


def _transcript_lines(result: TranscriptComparison) -> list[str]:
    lines = [f"Known:      {one.path} ({one.speaker}), {one.words:,} words" for one in result.known]
    lines.append(f"Questioned: {result.questioned.path}")
    for one in result.questioned.speakers:
        lines.append(f"            {one.name}: ratio {ratio_text(one.llr)}, {one.words:,} words")
    best = max(result.questioned.speakers, key=lambda speaker: speaker.score)
    for heading, sign in (("For:", 1), ("Against:", -1)):
        if terms := [term.text for term in best.terms if sign * term.weight > 0]:
            lines.append(f"{heading:12}{', '.join(terms)}")
    return [*lines, f"Method:     {result.method} (system {result.system})"]


def case_text(result: CaseResult, folder: Path) -> str:
    lines = []
    for one in result.findings:
        found = {"unsuitable": "unsuitable for comparison"}.get(one.outcome, "no ratio")
        if one.llr is not None and one.validation:
            found = f"ratio {ratio_text(one.llr)}{', bounded' * one.bounded}"
            side = "the same speaker" if one.llr > 0 else "different speakers"
            found += f", {result.scale[one.band][1]} support for {side}" if one.band else ""
            found += f" (validation Cllr {one.validation.cllr:.2f})"
        flags = ", ".join(dict.fromkeys(flag.code.replace("_", " ") for flag in one.flags))
        lines.append(f"{one.questioned}, {one.method}: {found}{f'; flags: {flags}' * bool(flags)}")
    return "\n".join([*lines, f"Report: {folder / 'report.pdf'}"])


def case_verification_text(result: CaseVerification) -> str:
    lines = [f"The {one.part} differs: {one.message}" for one in result.differences]
    return "\n".join(lines) or "Verified: the exhibits, population, system and numbers all repeat."


def diarization_text(result: Diarization) -> str:
    voices = ", ".join(f"{one.name} ({one.speech_seconds:.1f} s)" for one in result.speakers)
    at_once = sum(end - start for start, end in result.overlaps)
    overlaps = f"; two talk at once for {at_once:.1f} s" * bool(at_once)
    return f"{voices}, with {result.diarizer}{overlaps}" + "".join(
        f"\nwrote: {path}" for path in result.written
    )


def inspection_text(result: Inspection) -> str:
    channels = f"{result.channels} channel{'s' * (result.channels > 1)}"
    lines = [
        result.path,
        f"Format:    {result.codec} in {result.container}, {result.rate} Hz, {channels}",
        f"Duration:  {result.seconds:.1f} s",
        f"Clipping:  {result.clipping:.2%} of samples",
    ]
    for report in result.by_channel:
        found = "a copy of another channel" if report.is_copy else _measures(report)
        lines.append(f"Channel {report.channel}: {found}")
    return "\n".join([*lines, f"SHA-256:   {result.sha256}"])


def evaluation_text(result: Evaluation) -> str:
    rows = [["", *(heading for heading, _ in _COLUMNS.values()), "Top 1 %"]]
    for found in result.results:
        figures = [f"{getattr(found, key):{form}}" for key, (_, form) in _COLUMNS.items()]
        rows.append([found.name, *figures, f"{found.cmc[0]:.1f}"])
        if found.intervals:
            spans = ((found.intervals[key], form) for key, (_, form) in _COLUMNS.items())
            rows.append(["", *(f"{low:{form}}-{high:{form}}" for (low, high), form in spans), ""])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
    notes = [f"{result.target_trials:,} target and {result.nontarget_trials:,} nontarget trials."]
    if result.results[0].intervals:
        notes.append(f"Ranges are 95% intervals from a bootstrap over {result.speakers} speakers.")
    notes.append(f"minDCF has a prior of {result.prior:g}. Cllr assumes natural-log ratios.")
    return "\n".join([*table, "", *notes, *(f"Wrote {path}" for path in result.plots)])


def training_text(result: Training) -> str:
    heading = (
        f"Wrote {result.path}: {result.method} system {result.system}, "
        f"from {result.speakers} speakers in {result.sessions} sessions"
    )
    return "\n".join([heading, validations_text(result.validation)])


def validations_text(validations: dict[str, Validation]) -> str:
    return "\n".join(
        f"  {band}{' band' * (band != 'words')}, "
        f"{found.speakers} held-out speakers: EER {found.eer:.1f}%, "
        f"Cllr {found.cllr:.2f}, ratios from {ratio_text(found.least_llr)} "
        f"to {ratio_text(found.greatest_llr)}"
        + f"; {found.mislabelled_pairs} pair(s) with wrong labels set aside"
        * bool(found.mislabelled_pairs)
        for band, found in validations.items()
    )


def methods_text(entries: list[MethodEntry]) -> str:
    import textwrap

    width = max(len(entry.name) for entry in entries) + 2
    lines = []
    for entry in entries:
        lines.append(f"{entry.name:{width}}{entry.summary}{' (default)' * entry.default}")
        presets = f"preset={'|'.join(entry.presets)} " if entry.presets else ""
        wrapped = textwrap.wrap(
            presets + _settings(entry.settings), 100 - width, break_on_hyphens=False
        )
        lines += [" " * width + line for line in wrapped]
    return "\n".join(lines)


def _settings(settings: dict[str, Any]) -> str:
    return " ".join(f"{key}={spell_setting(value)}" for key, value in settings.items())


def ratio_text(llr: float) -> str:
    times = two_figures(llr)
    return f"{'1/' if llr < 0 and times > 1 else ''}{times:,.10g}"


def _measures(found: ComparedRecording | Measures) -> str:
    if found.bandwidth_hz is None:
        return "no speech"
    return (
        f"{found.speech_seconds:.1f} s of speech, bandwidth {found.bandwidth_hz / 1000:.1f} kHz, "
        f"SNR {found.snr_db:.0f} dB, reverberation {found.reverberation_seconds:.1f} s"
    )
