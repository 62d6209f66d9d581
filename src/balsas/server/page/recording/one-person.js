// The recordings of one person, with the box that overrules the check that they are.

import { el, ticked } from "../base/dom.js";
import { Recordings } from "./recordings.js";

/**
 * The box appears with a second recording, and is cleared whenever the recordings change.
 * @param {string} title
 * @param {() => void} onchange
 */
export function onePerson(title, onchange) {
  const force = el("input", { type: "checkbox", onchange });
  const forcing = ticked(force, "The known recordings are of one person, whatever the check says");
  forcing.hidden = true;
  const known = new Recordings(title, {
    multiple: true,
    isOnePerson: true,
    onchange: () => {
      force.checked = false;
      forcing.hidden = known.panels.length < 2;
      onchange();
    },
  });
  const fields = async () => ({ ...(await known.fields("known", "known")), force: force.checked });
  return { known, forcing, fields };
}
