import { runJob } from "../base/api.js";
import { card, el, faint, form, row, submitButton, ticked } from "../base/dom.js";
import { nameField } from "../base/name-field.js";
import { Outcome } from "../base/outcome.js";
import { Recordings } from "../recording/recordings.js";
import { showSearch } from "../results/search.js";

const NO_ARCHIVE = "This server has no archive of recordings. Ask whoever runs it to add one.";

/** @type {(server: Server) => View} */
export function searchView(server) {
  if (!server.archive) return { content: card("Search", faint(NO_ARCHIVE)) };
  const outcome = new Outcome("Where else does this voice speak?");
  const force = el("input", { type: "checkbox", onchange: outcome.reset });
  const forcing = ticked(force, "The recordings are of one person, whatever the check says");
  const onchange = () => {
    outcome.reset();
    force.checked = false;
    forcing.hidden = known.panels.length < 2;
  };
  const known = new Recordings("Voice to look for", {
    multiple: true,
    isOnePerson: true,
    onchange,
  });
  const name = nameField("Or a speaker of the gallery", outcome.reset, { required: false });
  onchange();

  const submit = async () => {
    await known.stopRecording();
    outcome.run("Searching", async (task) => {
      const speaker = name.input.value.trim();
      if (speaker && known.panels.length)
        throw new Error("Search for recordings or for a name: remove one of them.");
      const fields = speaker
        ? { speaker }
        : { ...(await known.fields("known", "known")), force: force.checked };
      const found = showSearch(await runJob("search", fields, task));
      return [speaker ? faint(`For ${speaker}, as enrolled.`) : known.summaries(), found];
    });
  };
  const controls = form("Search", submit, name.node, row(submitButton("Search"), forcing));
  return { content: [known.node, card("Search the archive", controls, outcome.node)] };
}
