// Starting the workbench, and moving between its views by the address after #.

import { call } from "./base/api.js";
import { button, el } from "./base/dom.js";
import { Outcome } from "./base/outcome.js";
import { changeKey, takeLinkedToken } from "./base/session.js";
import { stopSound } from "./recording/player.js";
import { caseView } from "./views/case.js";
import { compareView } from "./views/compare.js";
import { enrolView } from "./views/enrol.js";
import { galleryView } from "./views/gallery.js";
import { identifyView } from "./views/identify.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { liveView } from "./views/live.js";
import { searchView } from "./views/search.js";
import { speakerView } from "./views/speaker.js";
import { verifyView } from "./views/verify.js";

/** @type {Record<string, (server: Server) => View>} */
const VIEWS = {
  compare: compareView,
  case: caseView,
  search: searchView,
  jobs: jobsView,
  job: jobView,
  gallery: galleryView,
  speaker: speakerView,
  enrol: enrolView,
  verify: verifyView,
  identify: identifyView,
  live: liveView,
};
/** @type {Record<string, string>} The link that stands for a view which has none. */
const PARENTS = { job: "jobs", speaker: "gallery" };

/** @type {Map<string, View & {section: HTMLElement}>} Each is kept, and so are its inputs. */
const views = new Map();
let visit = new AbortController();

function show() {
  const [asked, argument = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, asked) ? asked : "compare";
  visit.abort();
  visit = new AbortController();
  stopSound();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${PARENTS[name] ?? name}` ? "page" : null;
  }
  for (const [own, view] of views) view.section.hidden = own !== name;
  views.get(name)?.visit?.(decoded(argument), visit.signal);
  scrollTo(0, 0);
}

/** @param {string} text From an address, which may have been typed with a bare %. */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

takeLinkedToken("");
addEventListener("hashchange", ({ oldURL }) => takeLinkedToken(new URL(oldURL).hash) || show());
// A file that is dropped beside its place would replace the page, and with it the user's marks.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
document.querySelector("header")?.append(button("Change key", changeKey, "small"));

const start = new Outcome();
document.querySelector("main")?.append(start.node);
start.load("Connecting", async ({ signal }) => {
  /** @type {Server} */
  const server = await call("GET", "server", {}, signal);
  for (const [name, make] of Object.entries(VIEWS)) {
    const view = make(server);
    views.set(name, { ...view, section: el("section", { ariaLabel: name }, view.content) });
  }
  start.node.replaceWith(...[...views.values()].map((view) => view.section));
  show();
  return null;
});
