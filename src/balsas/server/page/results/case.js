import { request } from "../base/api.js";
import { button, el, faint, row } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { fileName, ratio, ratioMeaning } from "../base/words.js";
import { speechUsed, verdict, warnings } from "./parts.js";

/** @type {Record<string, string>} Why there is no ratio, in brief; the report says more. */
const CAUSES = {
  too_little_speech: "has under 3 s of one person's speech",
  shared_distortion: "shares an unusual distortion with the known speech",
  poor_validation: "cannot be judged: in its conditions the method failed its tests",
  no_validation: "cannot be judged: the method could not be tested in its conditions",
  method_refuses: "has too little of the speech that this method needs",
  outside_validation: "lies too far outside the conditions that could be tested",
  other_sex: "sounds like a speaker of another sex than the population's",
  other_age: "sounds like a speaker of another age than the population's",
  other_pitch: "has a pitch far from the population's",
  other_voicing: "is voiced unlike the population's speech",
  other_channel: "went through a channel or processing that the population lacks",
  disguise: "may be disguised: shifted in pitch, it sounds like the known speaker",
};
const URL_KEPT_MS = 60_000;

/** @type {(result: CaseResult, id: string) => Child} */
export function showCase(result, id) {
  const fetching = new Outcome();
  /** @param {string} name */
  const download = (name) => () => {
    fetching.load("Fetching", async ({ signal }) => {
      const href = URL.createObjectURL(
        await (await request("GET", `jobs/${id}/${name}`, {}, signal)).blob(),
      );
      el("a", { href, download: `${result.title.slice(0, 80)} ${name}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), URL_KEPT_MS);
      return null;
    });
  };
  const { propositions } = result;
  return [
    result.findings.map((finding) => showFinding(finding, result)),
    row(
      button("Download the report", download("report.pdf"), "primary"),
      button("Download the whole case", download("case.zip")),
    ),
    fetching.node,
    propositions && [
      faint(`Same speaker: ${propositions.same}`),
      faint(`Different speaker: ${propositions.different}`),
    ],
    el("h3", {}, "The speech that was compared"),
    [...result.known, ...result.questioned].map(showExhibit),
    warnings(result.warnings),
  ];
}

/** @type {(finding: Finding, result: CaseResult) => Child} */
function showFinding({ questioned, llr, band, outcome, flags, method, ...finding }, result) {
  const names = new Map(
    [...result.known, ...result.questioned].map(({ id, path }) => [id, fileName(path)]),
  );
  /** @param {string} ids */
  const named = (ids) => ids.replace(/\b[KQ]\d+\b/g, (id) => names.get(id) ?? id);
  const about = faint(
    `Questioned: ${named(questioned)}. ${finding.is_second_opinion ? "Second opinion" : "Method"}: ${method}.`,
  );
  if (llr === null) {
    const causes = flags.filter(({ code }) => code in CAUSES);
    return [
      verdict(outcome === "unsuitable" ? "Unsuitable for comparison" : "No ratio can be given"),
      causes.map(({ code, subject }) =>
        el("p.cause", {}, `${named(subject || questioned)} ${CAUSES[code]}.`),
      ),
      about,
    ];
  }
  const side = llr > 0 ? "same" : "different";
  const words = band
    ? `${result.scale[band][1]} support for the ${side}-speaker proposition`
    : "no support for either proposition";
  return [
    verdict(`Likelihood ratio ${ratio(llr)}: ${words}`),
    el("p", {}, ratioMeaning(llr)),
    about,
  ];
}

/** @param {Exhibit} exhibit */
function showExhibit({ id, path, seconds, voices }) {
  const text = `${id.startsWith("K") ? "Known" : "Questioned"} (${id}): ${fileName(path)}`;
  const used = voices.filter((voice) => voice.used);
  if (!used.length) return speechUsed(`${text}, not used`, seconds, []);
  return used.map(({ name, intervals }) => speechUsed(`${text}, ${name}`, seconds, intervals));
}
