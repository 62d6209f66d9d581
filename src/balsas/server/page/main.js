// Signing in, and moving between the views.

import { call } from "./api.js";
import { caseView } from "./case.js";
import { compareView } from "./compare.js";
import { Outcome, el, fill } from "./dom.js";
import { galleryView } from "./gallery.js";
import { searchView } from "./search.js";

const VIEWS = { compare: compareView, gallery: galleryView, search: searchView, case: caseView };
const login = document.querySelector("#login");
const outcome = new Outcome("", login.querySelector(".outcome"));

function open(token) {
  sessionStorage.token = token;
  outcome.run("Connecting", async () => {
    const server = await call("GET", "server").catch(() => {
      sessionStorage.removeItem("token");
      login.hidden = false;
      throw new Error("The server does not answer, or that is not its token.");
    });
    const sections = Object.entries(VIEWS).map(([name, view]) => {
      const section = el("section", { ariaLabel: name });
      return fill(section, view(server, section));
    });
    fill(document.querySelector("main"), sections);
    document.querySelector("nav").hidden = false;
    window.onhashchange = () => show(sections);
    show(sections);
  });
}

function show(sections) {
  const name = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "compare";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  for (const section of sections) {
    section.hidden = section.ariaLabel !== name;
    if (!section.hidden) section.dispatchEvent(new Event("shown"));
  }
}

login.onsubmit = (event) => {
  event.preventDefault();
  open(login.elements.token.value.trim());
};
// The part after # never reaches a server, and leaves the address bar at once.
const linked = location.hash.match(/^#token=(.+)/)?.[1];
if (linked) history.replaceState(null, "", location.pathname);
if (linked ?? sessionStorage.token) open(linked ?? sessionStorage.token);
else login.hidden = false;
