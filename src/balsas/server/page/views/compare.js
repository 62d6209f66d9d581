import { runJob } from "../base/api.js";
import { card, el, field, form, row, select, submitButton, ticked } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { Recordings } from "../recording/recordings.js";
import { showComparison } from "../results/comparison.js";

/** @type {(server: Server) => View} */
export function compareView(server) {
  const outcome = new Outcome("Add both recordings, and compare them.");
  const force = el("input", { type: "checkbox", onchange: outcome.reset });
  const forcing = ticked(force, "The known recordings are of one person, whatever the check says");
  const onchange = () => {
    outcome.reset();
    force.checked = false;
    forcing.hidden = known.panels.length < 2;
  };
  const known = new Recordings("Known speaker", { multiple: true, isOnePerson: true, onchange });
  const questioned = new Recordings("Questioned recording", { onchange: outcome.reset });
  const method = select([["", "Default"], ...server.methods.map((name) => [name])]);
  method.onchange = outcome.reset;
  onchange();

  const submit = async () => {
    await Promise.all([known.stopRecording(), questioned.stopRecording()]);
    outcome.run("Comparing", async (task) => {
      const fields = {
        ...(await known.fields("known", "known")),
        ...(await questioned.fields("questioned", "questioned")),
        method: method.value,
        force: force.checked,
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
