import { call } from "../base/api.js";
import { card, el, faint, form, link, row, submitButton } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { ratio, ratioMeaning } from "../base/words.js";
import { Recordings } from "../recording/recordings.js";
import { alerts, promise, REASONS, speechUsed, verdict, warnings } from "../results/parts.js";

const CANDIDATES = 3;

/** @returns {View} */
export function identifyView() {
  const outcome = new Outcome("Who among the enrolled is speaking?");
  const recording = new Recordings("Recording to identify", { onchange: outcome.reset });
  const submit = async () => {
    await recording.stopRecording();
    outcome.run("Identifying", async ({ signal }) => {
      const fields = { ...(await recording.fields("audio", "questioned")), top: CANDIDATES };
      /** @type {Identification} */
      const result = await call("POST", "identify", fields, signal);
      return [
        alerts(result.alerts),
        result.voices.map((voice) => showVoice(voice, recording.panels[0])),
        faint(promise(result.false_alarm, "strangers get a name", result.extrapolated)),
        warnings(result.warnings),
      ];
    });
  };
  const controls = form("Identify", submit, row(submitButton("Identify")));
  return { content: el("div.pair", {}, recording.node, card("Identify", controls, outcome.node)) };
}

/** @type {(voice: Identification["voices"][0], panel: import("../recording/panel.js").Panel) => Child} */
function showVoice({ name, speaker, reason, candidates, intervals }, { file, seconds }) {
  const unknown = reason === "insufficient_evidence" ? "Not enough evidence for a name" : "Unknown";
  return [
    speaker ? verdict(speaker, "yes") : verdict(unknown),
    reason && el("p", {}, REASONS[reason]),
    speechUsed(`${file.name}, ${name}`, seconds, intervals),
    el(
      "ol",
      {},
      candidates.map((one) => el("li", {}, link("speaker", one.name), `: ratio ${ratio(one.llr)}`)),
    ),
    candidates.length > 0 && faint(ratioMeaning(candidates[0].llr)),
  ];
}
