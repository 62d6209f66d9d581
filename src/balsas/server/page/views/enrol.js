import { call, speakerPath } from "../base/api.js";
import { card, el, field, fill, form, row, submitButton, ticked } from "../base/dom.js";
import { nameField } from "../base/name-field.js";
import { Outcome } from "../base/outcome.js";
import { Recordings } from "../recording/recordings.js";
import { enrolment } from "../results/parts.js";

/** @typedef {import("../recording/panel.js").Panel} Panel */

/** @returns {View} */
export function enrolView() {
  const outcome = new Outcome(
    "About 30 s of one person's speech. For prompts, also enrol the ten digits.",
  );
  const force = el("input", { type: "checkbox" });
  const onchange = () => {
    outcome.reset();
    force.checked = false;
  };
  // The digits belong to their recording, so that they never pass to the next one.
  /** @param {Panel} panel */
  const onadd = (panel) => {
    const digits = el("input", { inputMode: "numeric", oninput: onchange });
    fill(panel.extras, row(field("Digits spoken in it, if any", digits)));
  };
  /** @param {Panel} panel */
  const textOf = (panel) => panel.extras.querySelector("input")?.value.trim() ?? "";
  const takes = new Recordings("Recordings to enrol", {
    multiple: true,
    isOnePerson: true,
    onchange,
    onadd,
  });
  const name = nameField("Name", onchange);

  const submit = async () => {
    await takes.stopRecording();
    outcome.run("Enrolling", async ({ signal }) => {
      const fields = {
        ...(await takes.fields("audio", "known", (panel) => textOf(panel) !== "")),
        text: takes.panels.map(textOf),
        force: force.checked,
      };
      /** @type {Enrolment} */
      const result = await call("POST", speakerPath(name.input.value), fields, signal);
      const used = takes.summaries();
      takes.clear();
      force.checked = false;
      return [enrolment(result), used];
    });
  };
  const controls = form(
    "Enrol",
    submit,
    name.node,
    row(submitButton("Enrol"), ticked(force, "Enrol even if it does not fit")),
  );
  return {
    content: el("div.pair", {}, takes.node, card("Enrol", controls, outcome.node)),
    visit: (speaker) => speaker && name.set(speaker),
  };
}
