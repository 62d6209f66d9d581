// One speaker's takes, metadata and watch-lists.

import { call, speakerPath } from "../base/api.js";
import {
  button,
  card,
  confirming,
  el,
  faint,
  field,
  form,
  link,
  list,
  row,
  ticked,
} from "../base/dom.js";
import { nameField } from "../base/name-field.js";
import { Outcome } from "../base/outcome.js";
import { dated, fileName, percent } from "../base/words.js";

/**
 * Make a change, and then show the page anew or go to the address `next`.
 * @typedef {(method: string, path: string, fields: Fields, next?: string) => void} Change
 */

/** @returns {View} */
export function speakerView() {
  const [page, changing] = [new Outcome(), new Outcome()];

  /** @param {string} name */
  const visit = (name) => {
    /** @type {Change} */
    const change = (method, path, fields, next) => {
      const place = document.activeElement?.closest("form")?.ariaLabel;
      changing.run("Saving", async ({ signal }) => {
        await call(method, path, fields, signal);
        if (next) location.hash = next;
        else await visit(name);
        page.node.querySelector(`form[aria-label="${place}"]`)?.querySelector("input")?.focus();
        return null;
      });
    };
    changing.reset();
    return page.load("Loading", async ({ signal }) => {
      /** @type {[Listing, WatchLists]} */
      const [{ speakers }, lists] = await Promise.all([
        /** @type {Promise<Listing>} */ (call("GET", speakerPath(name), {}, signal)),
        /** @type {Promise<WatchLists>} */ (call("GET", "watch-lists", {}, signal)),
      ]);
      const [speaker] = speakers;
      const others = el(
        "div.pair",
        {},
        metadataCard(speaker, change),
        listsCard(speaker, lists, change),
      );
      return el("div.stack", {}, takesCard(speaker, change), others, nameCard(speaker, change));
    });
  };
  return { content: [changing.node, page.node], visit };
}

/** @type {(speaker: Speaker, change: Change) => HTMLElement} */
function takesCard({ name, takes }, change) {
  const isLast = takes.length === 1;
  const rows = takes.map(({ id, path, added, speech_seconds: seconds, text }) => {
    const remove = () => change("DELETE", speakerPath(name), { take: id }, isLast ? "gallery" : "");
    return row(
      el("span.grow", { title: path }, fileName(path)),
      faint(`${dated(added)} · ${seconds.toFixed(1)} s · ${text ? `says ${text}` : "free speech"}`),
      confirming("Remove take", isLast ? "Erase it, and the speaker" : "Erase for good", remove),
    );
  });
  const actions = row(link("enrol", name, "Add takes"), link("verify", name, "Verify a caller"));
  return card(name, list(rows), actions);
}

/** @type {(speaker: Speaker, change: Change) => HTMLElement} */
function metadataCard({ name, metadata }, change) {
  /** @type {(key: string, value: string) => void} */
  const set = (key, value) => change("PATCH", speakerPath(name), { meta: `${key}=${value}` });
  const rows = Object.entries(metadata).map(([key, value]) =>
    row(
      el("span.grow", {}, el("b", {}, key), ` ${value}`),
      button("Remove", () => set(key, ""), "small"),
    ),
  );
  const key = el("input", { required: true, pattern: "[^=]+", title: "Any text without =" });
  const value = el("input", { required: true });
  const fields = row(field("Key", key), field("Value", value), el("button", {}, "Set"));
  return card(
    "Metadata",
    list(rows),
    form("Set metadata", () => set(key.value.trim(), value.value), fields),
  );
}

/** @type {(speaker: Speaker, all: WatchLists, change: Change) => HTMLElement} */
function listsCard({ name, watch_lists: own }, { watch_lists: all }, change) {
  /** @type {(list: string, action: string) => void} */
  const set = (list, action) =>
    change("POST", `watch-lists/${encodeURIComponent(list)}`, { [action]: name });
  const rows = all.map(({ name: list, false_alarm: rate }) => {
    const isOn = own.includes(list);
    return row(
      el("span.grow", {}, list, el("span.faint", {}, ` ${percent(rate)} false alarms`)),
      isOn && el("span.tag", {}, "on it"),
      button(isOn ? "Take off" : "Put on", () => set(list, isOn ? "remove" : "add"), "small"),
    );
  });
  const input = el("input", { required: true, pattern: ".*\\S.*" });
  const fields = row(field("New watch-list", input), el("button", {}, "Add to it"));
  return card(
    "Watch-lists",
    list(rows),
    form("New watch-list", () => set(input.value, "add"), fields),
  );
}

/** @type {(speaker: Speaker, change: Change) => HTMLElement} */
function nameCard({ name }, change) {
  const { input, node } = nameField("New name", () => {});
  const force = el("input", { type: "checkbox" });
  const forcing = ticked(force, "Even if another name differs only in case");
  const rename = () =>
    change(
      "PATCH",
      speakerPath(name),
      { name: input.value, force: force.checked },
      `speaker/${encodeURIComponent(input.value.trim())}`,
    );
  const erase = confirming("Erase the speaker", "Erase for good", () =>
    change("DELETE", speakerPath(name), {}, "gallery"),
  );
  return card(
    "Rename or erase",
    form("Rename", rename, node, row(el("button", {}, "Rename"), forcing)),
    row(erase),
  );
}
