// What several results show alike.

import { el, link } from "../base/dom.js";
import { plainly } from "../base/refusals.js";
import { clock, counted, percent } from "../base/words.js";
import { length } from "../recording/intervals.js";
import { bars, strip } from "../recording/strip.js";

/** @type {Record<string, string>} Why a voice was not accepted, or not named. */
export const REASONS = {
  somebody_else: "It sounds like somebody else.",
  replayed: "This audio was enrolled, so it is a replay.",
  other_text: "The digits were wrong.",
  insufficient_evidence: "That does not mean somebody else: more or clearer speech may decide.",
  empty_gallery: "Nobody is enrolled.",
};

/** @type {(text: string, kind?: string) => HTMLElement} */
export const verdict = (text, kind = "") => el("p", { className: `verdict ${kind}` }, text);

/** @type {(name: string | null, isAccepted: boolean, reason: string | null) => HTMLElement} */
export function claimVerdict(name, isAccepted, reason) {
  if (isAccepted) return verdict(`Accepted as ${name}`, "yes");
  if (reason === "insufficient_evidence")
    return verdict(`Not enough evidence to accept as ${name}`);
  return verdict(`Rejected as ${name}`, "no");
}

/** @type {(rate: number, what: string, isExtrapolated: boolean) => string} */
export const promise = (rate, what, isExtrapolated) =>
  `The threshold is set so that ${percent(rate)} of ${what}.${isExtrapolated ? " That rate is extrapolated beyond the calibration data." : ""}`;

/** @type {(texts: string[]) => Child} */
export const warnings = (texts) => texts.map((text) => el("p.warning", {}, plainly(text)));

/** @type {(found: Alert[]) => Child} */
export const alerts = (found) =>
  found.map(({ kind, speaker, watch_list: name, metadata, seconds }) => {
    const facts = Object.entries(metadata).map(([key, value]) => ` ${key}: ${value}.`);
    const words = {
      watch_list: [
        "Sounds like ",
        link("speaker", speaker ?? ""),
        `, on the watch-list “${name}”.`,
        facts,
      ],
      speaker_changed: "Another person has taken over.",
      replayed: REASONS.replayed,
    };
    return el("p.failed", {}, seconds !== null && `At ${clock(seconds)}: `, words[kind]);
  });

/** @type {(result: Enrolment) => Child} */
export function enrolment({ added, speaker, speech_seconds: seconds, ...result }) {
  const text = added.length
    ? `Added ${counted(added.length, "take")}`
    : "That audio was there already";
  return [
    alerts(result.alerts),
    verdict(text),
    el("p", {}, link("speaker", speaker), ` has ${seconds.toFixed(0)} s of speech.`),
    warnings(result.warnings),
  ];
}

/**
 * Name an input of a result, and draw the speech in it that was used.
 * @type {(text: string, seconds: number, intervals: Interval[]) => HTMLElement}
 */
export function speechUsed(text, seconds, intervals) {
  const amount =
    intervals.length > 0 && ` · ${length(intervals).toFixed(1)} s of ${clock(seconds)}`;
  const caption = el("figcaption", {}, text, el("span.faint", {}, amount));
  return el("figure.used", {}, caption, amount && strip([0, seconds], bars("chosen", intervals)));
}
