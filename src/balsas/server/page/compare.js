import { job } from "./api.js";
import { Outcome, el, faint, field, form, ratio, row, select, times, warnings } from "./dom.js";
import { Recording } from "./recording.js";

export function compareView(server) {
  const outcome = new Outcome("Add both recordings, and compare them.");
  const known = new Recording("known", "Known speaker", () => outcome.reset());
  const questioned = new Recording("questioned", "Questioned recording", () => outcome.reset());
  const method = select([["", "Default"], ...server.methods.map((name) => [name])]);
  method.onchange = () => outcome.reset();
  const compare = async (task) => {
    const fields = { ...known.fields(), ...questioned.fields(), method: method.value };
    return show((await job("compare", fields, task)).result, server.scale);
  };
  const submit = () => outcome.run("Comparing", compare, { cancellable: true });
  const controls = row(el("button.primary", {}, "Compare"), field("Method", method, ".medium"));
  return [el("div.pair", {}, known.node, questioned.node), form("Strength of the evidence", submit, controls, outcome.node)];
}

function show(result, scale) {
  const band = scale.findIndex(([limit]) => times(result.llr) <= (limit ?? Infinity));
  const bands = scale.map((_, index) => index);
  const cells = [...bands.slice(1).reverse().map((index) => -index), ...bands].map((index) => {
    const isHere = index === Math.sign(result.llr) * band;
    return el(isHere ? "span.here" : "span", {}, index ? scale[Math.abs(index)][1] : "no support");
  });
  const voices = result.questioned.speakers;
  const each = voices.map((voice) => `${voice.name}: ${ratio(voice.llr)}`).join("; ");
  return [
    el("p.verdict", {}, `Likelihood ratio ${ratio(result.llr)}`),
    el("p", {}, result.statement),
    el("div.scale", { ariaHidden: true }, cells),
    el("div.axis", {}, el("span", {}, "← different speakers"), el("span", {}, "the same speaker →")),
    voices.length > 1 && faint(`The ratio is for any of the voices. Each alone gives ${each}.`),
    result.bounded && faint("This is the strongest ratio that the calibration data supports."),
    faint(`Method: ${result.method}. The ratio is not the probability that they are one person. For court, make a case.`),
    warnings(result.warnings),
  ];
}
