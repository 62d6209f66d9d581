// The gallery's speakers, a page at a time.

import { call } from "../base/api.js";
import { button, card, el, faint, field, fill, link, list, row, select } from "../base/dom.js";
import { whenTyped } from "../base/name-field.js";
import { Outcome } from "../base/outcome.js";
import { counted } from "../base/words.js";

const PAGE = 50;

/** @returns {View} */
export function galleryView() {
  const outcome = new Outcome();
  const find = el("input", { type: "search" });
  const watchList = select([["", "Everyone"]]);

  /** @param {string[]} starts The name after which each page so far began. */
  const showPage = (starts) =>
    outcome.load("Loading", async ({ signal }) => {
      const fields = {
        find: find.value,
        watch_list: watchList.value,
        after: starts.at(-1),
        limit: PAGE,
      };
      /** @type {Listing} */
      const { speakers, total, next } = await call("GET", "speakers", fields, signal);
      if (!total && (find.value.trim() || watchList.value)) return faint("No such speaker.");
      if (!total)
        return faint("Nobody is enrolled yet. ", el("a", { href: "#enrol" }, "Enrol someone"), ".");
      const first = PAGE * starts.length;
      const part = total > PAGE ? `${first + 1}–${first + speakers.length} of ` : "";
      const paging = row(
        faint(part + counted(total, "speaker")),
        starts.length > 0 && button("Previous", () => turnTo(starts.slice(0, -1)), "small"),
        next !== null && button("Next", () => turnTo([...starts, next]), "small"),
      );
      return [paging, list(speakers.map(showSpeaker))];
    });
  /** @param {string[]} starts */
  const turnTo = async (starts) => {
    await showPage(starts);
    [...outcome.node.querySelectorAll("button")].at(-1)?.focus();
  };
  whenTyped(find, () => showPage([]));
  watchList.onchange = () => showPage([]);

  const visit = async () => {
    watchList.value = "";
    showPage([]);
    /** @type {WatchLists | null} */
    const found = await call("GET", "watch-lists").catch(() => null);
    const options = found?.watch_lists.map(({ name }) => el("option", { value: name }, name));
    fill(watchList, watchList.options[0], options);
  };
  return {
    content: card(
      "Speakers",
      row(field("Find", find), field("Watch-list", watchList, "medium")),
      outcome.node,
    ),
    visit,
  };
}

/** @param {Speaker} speaker */
function showSpeaker({ name, takes, watch_lists: lists }) {
  const seconds = takes.reduce((sum, take) => sum + take.speech_seconds, 0);
  const tags = lists.map((one) => el("span.tag", {}, one));
  return row(
    el("span.grow", {}, link("speaker", name)),
    tags,
    faint(`${counted(takes.length, "take")}, ${seconds.toFixed(0)} s`),
  );
}
