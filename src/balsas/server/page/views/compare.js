import { runJob } from "../base/api.js";
import { card, el, field, form, row, select, submitButton } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { onePerson } from "../recording/one-person.js";
import { Recordings } from "../recording/recordings.js";
import { showComparison } from "../results/comparison.js";

/** @type {(server: Server) => View} */
export function compareView(server) {
  const outcome = new Outcome("Add both recordings, and compare them.");
  const { known, forcing, fields: knownFields } = onePerson("Known speaker", outcome.reset);
  const questioned = new Recordings("Questioned recording", { onchange: outcome.reset });
  const method = select([["", "Default"], ...server.methods.map((name) => [name])]);
  method.onchange = outcome.reset;

  const submit = async () => {
    await Promise.all([known.stopRecording(), questioned.stopRecording()]);
    outcome.run("Comparing", async (task) => {
      const fields = {
        ...(await knownFields()),
        ...(await questioned.fields("questioned", "questioned")),
        method: method.value,
      };
      return showComparison(await runJob("compare", fields, task), server.scale);
    });
  };
  const controls = form(
    "Compare",
    submit,
    row(field("Method", method, "medium"), submitButton("Compare"), forcing),
  );
  return {
    content: [
      el("div.pair", {}, known.node, questioned.node),
      card("Strength of the evidence", controls, outcome.node),
    ],
  };
}
