import { call } from "../base/api.js";
import { button, card, el, faint, form, row, submitButton, ticked } from "../base/dom.js";
import { nameField } from "../base/name-field.js";
import { Outcome } from "../base/outcome.js";
import { ratioMeaning } from "../base/words.js";
import { Recordings } from "../recording/recordings.js";
import { alerts, claimVerdict, promise, REASONS, warnings } from "../results/parts.js";

/** @returns {View} */
export function verifyView() {
  const outcome = new Outcome("Is the caller who they claim to be?");
  const digits = new Outcome();
  const caller = new Recordings("Caller's recording", {
    isOnePerson: true,
    onchange: outcome.reset,
  });
  let prompt = "";
  const forget = () => {
    prompt = "";
    digits.reset();
    outcome.reset();
  };
  const name = nameField("Claimed name", forget);
  // It stays ticked until the user says otherwise, so a failed prompt cannot be got round.
  const isPrompted = el("input", { type: "checkbox" });

  const draw = () => {
    prompt = "";
    return digits.load("Drawing digits", async ({ signal }) => {
      /** @type {{prompt: string, digits: string, seconds: number}} */
      const asked = await call("POST", "prompt", { name: name.input.value }, signal);
      prompt = asked.prompt;
      return [
        el("p.digits", {}, asked.digits),
        faint(`Record these once, within ${asked.seconds} s.`),
      ];
    });
  };
  const ask = () => {
    isPrompted.checked = true;
    forget();
    if (name.input.reportValidity()) draw();
  };
  isPrompted.onchange = () => (isPrompted.checked ? ask() : forget());

  /** @param {Task} task */
  const verify = async ({ signal }) => {
    if (isPrompted.checked && !prompt)
      throw new Error("Press “Prompt digits” first, and record them.");
    const fields = await caller.fields("audio", "questioned", () => isPrompted.checked);
    const used = caller.summaries();
    try {
      return [
        showVerification(
          await call("POST", "verify", { ...fields, name: name.input.value, prompt }, signal),
        ),
        used,
      ];
    } finally {
      // The prompt is spent, or may be, and its reply would fail the next one.
      if (prompt && !signal.aborted) caller.clear();
      if (prompt) draw();
    }
  };
  const submit = async () => {
    await caller.stopRecording();
    outcome.run("Verifying", verify);
  };
  const prompting = row(
    button("Prompt digits", ask),
    ticked(isPrompted, "Check prompted digits, against a replay"),
  );
  const controls = form(
    "Verify",
    submit,
    name.node,
    prompting,
    digits.node,
    row(submitButton("Verify")),
  );
  return {
    content: el("div.pair", {}, card("Verify", controls, outcome.node), caller.node),
    visit: (speaker) => speaker && name.set(speaker),
  };
}

/** @param {Verification} result */
function showVerification({ speaker, accepted, reason, says_text: saysText, ...result }) {
  const text = saysText === null ? "No digits were checked." : saysText && "The digits were right.";
  return [
    alerts(result.alerts),
    claimVerdict(speaker, accepted, reason),
    el("p", {}, reason && `${REASONS[reason] ?? ""} `, text),
    faint(
      !["other_text", "replayed"].includes(reason ?? "") && `${ratioMeaning(result.llr)} `,
      promise(result.false_accept, "impostors are accepted", result.extrapolated),
    ),
    warnings(result.warnings),
  ];
}
