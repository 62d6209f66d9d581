import { card, el, faint, field, fill, form, row, select, submitButton } from "../base/dom.js";
import { nameField } from "../base/name-field.js";
import { Refusal } from "../base/refusals.js";
import { clock, ratioMeaning } from "../base/words.js";
import { listen } from "../recording/live-call.js";
import { alerts, claimVerdict, enrolment, REASONS, verdict } from "../results/parts.js";

const HINT =
  "Balsas decides while the caller talks. It goes on listening for a change of speaker, and for the watch-lists.";

/** @returns {View} */
export function liveView() {
  const shown = el("div.outcome", { ariaLive: "polite" });
  const aim = select([
    ["verify", "Verify a name"],
    ["identify", "Identify the speaker"],
    ["enrol", "Enrol"],
  ]);
  const reset = () => {
    name.node.hidden = name.input.disabled = aim.value === "identify";
    fill(shown, faint(HINT));
  };
  const name = nameField("Name", reset);
  const [settings, toggle] = [
    el("fieldset", {}, row(field("Purpose", aim, "medium")), name.node),
    submitButton("Start listening"),
  ];
  aim.onchange = reset;
  reset();
  /** @type {AbortController | null} */
  let ending = null;
  let left = new AbortController().signal;

  /** @param {AbortController | null} own */
  const setCall = (own) => {
    ending = own;
    if (own) toggle.focus(); // the fields are about to be disabled
    settings.disabled = own !== null;
    toggle.textContent = own ? "Stop" : "Start listening";
    toggle.classList.toggle("danger", own !== null);
  };
  const submit = async () => {
    if (ending) return ending.abort();
    const own = new AbortController();
    const start = {
      name: aim.value === "identify" ? null : name.input.value,
      enroll: aim.value === "enrol",
    };
    const dropped = left;
    setCall(own);
    fill(shown, faint("Opening the microphone…"));
    /** @type {Alert[]} They stay, however the call ends. */
    let raised = [];
    /** @param {Update} update */
    const onupdate = (update) => {
      raised = update.alerts;
      fill(shown, showUpdate(update, aim.value));
    };
    const onready = () => fill(shown, verdict("Listening…"));
    try {
      onupdate(await listen(start, { ended: own.signal, dropped, onready, onupdate }));
    } catch (error) {
      const message =
        error instanceof Error &&
        error.name !== "AbortError" &&
        !dropped.aborted &&
        (error instanceof Refusal ? error.unforced : error.message);
      fill(
        shown,
        alerts(raised),
        message ? el("p.failed", { role: "alert" }, message) : faint("The call was dropped."),
      );
    }
    setCall(null);
  };
  return {
    content: card("Live call", form("Live call", submit, settings, row(toggle)), shown),
    visit: (_, signal) => {
      left = signal;
    },
  };
}

/** @type {(update: Update, aim: string) => Child} */
function showUpdate(update, aim) {
  if (update.enrolment) return enrolment(update.enrolment);
  const { speaker, llr, reason } = update;
  return [
    alerts(update.alerts),
    headline(update, aim),
    reason && el("p", {}, REASONS[reason]),
    llr !== null && speaker && el("p", {}, ratioMeaning(llr)),
    faint(
      `${update.speech_seconds.toFixed(0)} s of speech in ${clock(update.seconds)}.${update.final ? " The call has ended." : ""}`,
    ),
  ];
}

/** @type {(update: Update, aim: string) => Child} */
function headline({ decision, speaker, reason, final, alerts: raised }, aim) {
  if (aim === "enrol") return verdict("Listening… stop after about 30 s of speech");
  if (raised.some(({ kind }) => kind === "speaker_changed"))
    return verdict(`No longer ${speaker}`, "no");
  if (aim === "identify" && speaker && decision === "accepted") return verdict(speaker, "yes");
  if (aim === "verify" && decision !== "undecided")
    return claimVerdict(speaker, decision === "accepted", reason);
  return verdict(final ? "Not enough evidence for a name" : "Undecided");
}
