import { job, request } from "./api.js";
import { Outcome, button, card, el, faint, field, form, ratio, row, select, warnings } from "./dom.js";
import { Picker } from "./picker.js";

const OUTCOMES = { unsuitable: "Unsuitable for comparison", not_validated: "No ratio can be given" };

export function caseView(server) {
  if (!server.populations.length) return card("Case", faint("This server has no population. Start it with --population NAME=FOLDER."));
  const text = (properties) => el("input", properties);
  const inputs = {
    title: text({ required: true }),
    examiner: text(),
    same: text({ required: true, value: "The known speaker talks in the questioned recording." }),
    different: text({ required: true, value: "Only other people, from the relevant population, talk in it." }),
    population: select(server.populations.map((name) => [name])),
    filter: Object.assign(select([["", "Choose…"], ["sex=m", "Men"], ["sex=f", "Women"], ["everyone", "Everyone"]]), { required: true }),
    known_speaker: text({ placeholder: "voice-1" }),
  };
  const known = new Picker("Known exhibits", { multiple: true });
  const questioned = new Picker("Questioned exhibits", { multiple: true });
  const outcome = new Outcome("The method is validated on the population in the exhibits' conditions. That takes about a minute.");
  const run = async (task) => {
    const values = Object.fromEntries(Object.entries(inputs).map(([key, input]) => [key, input.value]));
    return show(await job("cases", { ...values, known: known.needed(), questioned: questioned.needed() }, task));
  };
  return form(
    "Case",
    () => outcome.run("Waiting", run, { cancellable: true }),
    row(field("Title", inputs.title), field("Examiner", inputs.examiner)),
    el("div.pair", {}, [known, questioned].map((picker) => el("div", {}, el("span.faint", {}, picker.label), picker.node))),
    row(field("Same-speaker proposition", inputs.same)),
    row(field("Different-speaker proposition", inputs.different)),
    row(field("Population", inputs.population), field("Who in it is relevant", inputs.filter), field("Known voice, if several talk", inputs.known_speaker)),
    row(el("button.primary", {}, "Run the case")),
    outcome.node,
  );
}

function show({ id, result }) {
  const fetching = new Outcome();
  const download = (name) => () =>
    fetching.run("Fetching", async () => {
      const href = URL.createObjectURL(await (await request("GET", `jobs/${id}/${name}`)).blob());
      el("a", { href, download: name }).click();
    });
  const findings = result.findings.map((finding) => {
    const { path } = result.questioned.find((one) => one.id === finding.questioned);
    const words = finding.band ? `${result.scale[finding.band][1]} support for the ${finding.llr > 0 ? "same" : "different"}-speaker proposition` : "no support for either proposition";
    return [
      faint(path.split("/").pop()),
      el("p.verdict", {}, OUTCOMES[finding.outcome] ?? `Likelihood ratio ${ratio(finding.llr)}: ${words}`),
    ];
  });
  return [
    findings,
    faint("The report gives the reasons and limits. The server keeps it for an hour, and has deleted the exhibits."),
    row(button("Download the report", download("report.pdf"), ".primary"), button("Download the whole case", download("case.zip"))),
    fetching.node,
    warnings(result.warnings),
  ];
}
