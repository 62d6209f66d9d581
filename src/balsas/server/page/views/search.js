import { runJob } from "../base/api.js";
import { card, faint, form, row, submitButton } from "../base/dom.js";
import { nameField } from "../base/name-field.js";
import { Outcome } from "../base/outcome.js";
import { onePerson } from "../recording/one-person.js";
import { showSearch } from "../results/search.js";

const NO_ARCHIVE = "This server has no archive of recordings. Ask whoever runs it to add one.";

/** @type {(server: Server) => View} */
export function searchView(server) {
  if (!server.archive) return { content: card("Search", faint(NO_ARCHIVE)) };
  const outcome = new Outcome("Where else does this voice speak?");
  const { known, forcing, fields: knownFields } = onePerson("Voice to look for", outcome.reset);
  const name = nameField("Or a speaker of the gallery", outcome.reset, { required: false });

  const submit = async () => {
    await known.stopRecording();
    outcome.run("Searching", async (task) => {
      const speaker = name.input.value.trim();
      if (speaker && known.panels.length)
        throw new Error("Search for recordings or for a name: remove one of them.");
      const fields = speaker ? { speaker } : await knownFields();
      const found = showSearch(await runJob("search", fields, task));
      return [speaker ? faint(`For ${speaker}, as enrolled.`) : known.summaries(), found];
    });
  };
  const controls = form("Search", submit, name.node, row(submitButton("Search"), forcing));
  return { content: [known.node, card("Search the archive", controls, outcome.node)] };
}
