import { call } from "../base/api.js";
import { button, card, el, faint, field, row, select } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { onePerson } from "../recording/one-person.js";
import { Recordings } from "../recording/recordings.js";

const NO_POPULATION =
  "A case is validated on a reference population, and this server has none. Ask whoever runs it to add one.";

/** @type {(server: Server) => View} */
export function caseView(server) {
  if (!server.populations.length) return { content: card("Case", faint(NO_POPULATION)) };
  const outcome = new Outcome(
    `Validation takes a minute or more, and goes on if you close the page. The case is kept for ${server.limits.case_days} days, and its exhibits until it ends.`,
  );
  const relevant = [
    ["", "Choose…"],
    ["sex=m", "Men"],
    ["sex=f", "Women"],
    ["everyone", "Everyone"],
  ];
  const inputs = {
    title: el("input", { required: true, maxLength: 300 }),
    reference: el("input", { maxLength: 100 }),
    examiner: el("input"),
    same: el("input", {
      required: true,
      value: "The known speaker talks in the questioned recording.",
    }),
    different: el("input", {
      required: true,
      value: "Only other people, from the relevant population, talk in it.",
    }),
    population: select(server.populations.map((name) => [name])),
    filter: Object.assign(select(relevant), { required: true }),
    population_description: el("input"),
    qualifications: el("textarea"),
    listening_notes: el("textarea"),
    declaration: el("textarea"),
    signature: el("input"),
  };
  const { known, forcing, fields: knownFields } = onePerson("Known exhibits", outcome.reset);
  const questioned = new Recordings("Questioned exhibits", {
    multiple: true,
    onchange: outcome.reset,
  });

  const submit = async () => {
    if (!Object.values(inputs).every((input) => input.reportValidity())) return;
    await Promise.all([known.stopRecording(), questioned.stopRecording()]);
    outcome.run("Sending the exhibits", async ({ signal }) => {
      const fields = {
        ...Object.fromEntries(
          Object.entries(inputs).map(([key, { value }]) => [key, value.trim()]),
        ),
        ...(await knownFields()),
        ...(await questioned.fields("questioned", "questioned")),
      };
      /** @type {Job} */
      const { id } = await call("POST", "cases", fields, signal);
      location.hash = `job/${id}`;
      return faint(outcome.hint);
    });
  };
  // In no form, so that Enter in a field starts nothing.
  const details = card(
    "Case",
    row(
      field("Title", inputs.title),
      field("Reference", inputs.reference),
      field("Examiner", inputs.examiner),
    ),
    row(field("Same-speaker proposition: it is the known speaker", inputs.same)),
    row(field("Different-speaker proposition: it is somebody else", inputs.different)),
    row(
      field("Population", inputs.population),
      field("Who in it is relevant", inputs.filter),
      field("Describe them, for the report", inputs.population_description),
    ),
    el(
      "details",
      {},
      el("summary", {}, "For a signed report"),
      row(
        field("Qualifications", inputs.qualifications),
        field("Listening notes", inputs.listening_notes),
      ),
      row(field("Declaration", inputs.declaration), field("Under the signature", inputs.signature)),
    ),
    row(button("Run the case", submit, "primary"), forcing),
    outcome.node,
  );
  return { content: [el("div.pair", {}, known.node, questioned.node), details] };
}
