import { call, speakerPath } from "./api.js";
import { Outcome, button, card, clock, counted, el, faint, field, fill, form, ratio, row, warnings } from "./dom.js";
import { Picker } from "./picker.js";

const SHOWN = 100;
const REASONS = {
  somebody_else: "It sounds like somebody else. ",
  replayed: "This audio was enrolled, so it is a replay. ",
  insufficient_evidence: "There is too little evidence; more or clearer speech may decide. ",
};
const EXTRAPOLATED = " That rate is extrapolated beyond the calibration data.";

export function galleryView(_, section) {
  const [people, refresh] = speakers();
  section.addEventListener("shown", refresh);
  return [el("div.pair", {}, people, enrol(refresh)), el("div.pair", {}, identify(), verify())];
}

function speakers() {
  const [outcome, filter] = [new Outcome(), el("input", { type: "search" })];
  const refresh = () =>
    outcome.run("Loading", async () => {
      const all = (await call("GET", "speakers")).speakers;
      const list = el("div");
      filter.oninput = () => {
        const found = all.filter(({ name }) => name.toLowerCase().includes(filter.value.toLowerCase()));
        const more = found.length > SHOWN && faint(`${counted(found.length - SHOWN, "more speaker")}: type to narrow the list.`);
        fill(list, el("ul.list", {}, found.slice(0, SHOWN).map((one) => speaker(one, refresh))), more, !found.length && faint("No such name."));
      };
      filter.oninput();
      return all.length ? list : faint("Nobody is enrolled yet.");
    });
  return [card("Speakers", row(field("Find", filter)), outcome.node), refresh];
}

function speaker({ name, takes }, refresh) {
  const asking = new Outcome();
  const change = (doing, ...parts) => asking.run(doing, () => call(...parts).then(refresh));
  const ask = (submit, ...controls) => {
    const onsubmit = (event) => {
      event.preventDefault();
      submit();
    };
    const node = el("form.row", { onsubmit }, controls, button("Cancel", () => asking.reset()));
    fill(asking.node, node);
    node.elements[0].focus();
  };
  const rename = () => {
    const input = el("input", { value: name, required: true });
    ask(() => change("Renaming", "PATCH", speakerPath(name), { name: input.value }), field("New name", input), el("button.primary", {}, "Save"));
  };
  const remove = () => ask(() => change("Erasing", "DELETE", speakerPath(name)), el("button.no", {}, "Erase for good"));
  const seconds = takes.reduce((sum, take) => sum + take.speech_seconds, 0);
  const facts = el("span.faint", {}, ` ${counted(takes.length, "take")}, ${seconds.toFixed(0)} s`);
  const controls = [button("Rename", rename, ".small"), button("Remove", remove, ".small")];
  return el("li", {}, el("div.row.middle", {}, el("span.grow", {}, el("b", {}, name), facts), controls), asking.node);
}

function enrol(refresh) {
  const [name, text, force] = [el("input", { required: true }), el("input", { placeholder: "0123456789" }), el("input", { type: "checkbox" })];
  const picker = new Picker("Recordings to enrol", { multiple: true });
  const outcome = new Outcome("About 30 s of one person's speech. For prompts, also enrol the ten digits.");
  const submit = () =>
    outcome.run("Enrolling", async () => {
      const fields = { audio: picker.needed(), text: text.value, force: force.checked };
      const result = await call("POST", speakerPath(name.value), fields);
      picker.clear();
      force.checked = false;
      refresh();
      const added = result.added.length ? `Added ${counted(result.added.length, "take")}.` : "That audio was there already.";
      return [el("p", {}, `${added} ${result.speaker} has ${result.speech_seconds.toFixed(0)} s of speech.`), warnings(result.warnings)];
    });
  return form(
    "Enrol",
    submit,
    row(field("Name", name), field("Digits spoken, if any", text)),
    picker.node,
    el("div.row.middle", {}, el("button.primary", {}, "Enrol"), el("label.inline", {}, force, "Enrol even if it does not fit")),
    outcome.node,
  );
}

function identify() {
  const outcome = new Outcome("Who among the enrolled is speaking?");
  const picker = new Picker("Recording to identify", { onchange: () => outcome.reset() });
  const submit = () =>
    outcome.run("Identifying", async () => {
      const result = await call("POST", "identify", { audio: picker.needed(), top: 3 });
      const voices = result.voices.map((voice) => [
        result.voices.length > 1 && faint(`${voice.name}, from ${clock(voice.intervals[0][0])}`),
        el(voice.speaker ? "p.verdict.yes" : "p.verdict", {}, voice.speaker ?? "Unknown"),
        voice.reason in REASONS && faint(REASONS[voice.reason]),
        el("ol", {}, voice.candidates.map((one) => el("li", {}, `${one.name}: ratio ${ratio(one.llr)}`))),
      ]);
      const rate = `At most ${100 * result.false_alarm}% of strangers get a name.${result.extrapolated ? EXTRAPOLATED : ""}`;
      return [voices, faint(rate), warnings(result.warnings)];
    });
  return form("Identify", submit, picker.node, row(el("button.primary", {}, "Identify")), outcome.node);
}

function verify() {
  const [digits, outcome] = [new Outcome(), new Outcome("Is the caller who they claim to be? Digits guard against a replay.")];
  const picker = new Picker("Caller's recording", { onchange: () => outcome.reset() });
  let prompt = "";
  const forget = () => {
    prompt = "";
    digits.reset();
  };
  const name = el("input", { required: true, oninput: () => [forget(), outcome.reset()] });
  const ask = () =>
    name.reportValidity() &&
    digits.run("Drawing digits", async () => {
      const asked = await call("POST", "prompt", { name: name.value });
      prompt = asked.prompt;
      picker.clear();
      outcome.reset();
      return [el("p.digits", {}, asked.digits), faint(`Record these once, within ${asked.seconds} s.`)];
    });
  const submit = () =>
    outcome.run("Verifying", async () => {
      const fields = { name: name.value, audio: picker.needed(), prompt };
      // Or a second click would check the same recording without its digits.
      picker.clear();
      forget();
      const result = await call("POST", "verify", fields);
      const words = { true: "The digits were right.", false: "The digits were wrong.", null: "No digits were checked." };
      const rate = `At most ${100 * result.false_accept}% of impostors are accepted.${result.extrapolated ? EXTRAPOLATED : ""}`;
      return [
        el(result.accepted ? "p.verdict.yes" : "p.verdict.no", {}, `${result.accepted ? "Accepted" : "Rejected"} as ${result.speaker}`),
        faint(`${REASONS[result.reason] ?? ""}Likelihood ratio ${ratio(result.llr)}. ${words[result.says_text]} ${rate}`),
        warnings(result.warnings),
      ];
    });
  const claim = row(field("Claimed name", name), button("Prompt digits", ask));
  return form("Verify", submit, claim, digits.node, picker.node, row(el("button.primary", {}, "Verify")), outcome.node);
}
