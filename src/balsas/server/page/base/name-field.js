// A field for a speaker's name, which suggests the gallery's names.

import { call } from "./api.js";
import { button, el, field, fill } from "./dom.js";

const [SUGGESTED, PAUSE_MS] = [5, 150];

/**
 * Call `act` when typing pauses, with a signal for when it goes on.
 * @type {(input: HTMLInputElement, act: (signal: AbortSignal) => unknown) => void}
 */
export function whenTyped(input, act) {
  let typing = new AbortController();
  input.addEventListener("input", () => {
    typing.abort();
    typing = new AbortController();
    const { signal } = typing;
    setTimeout(() => signal.aborted || act(signal), PAUSE_MS);
  });
}

/**
 * The suggestions are buttons, since a datalist would hide those that differ by an accent.
 * @param {string} label
 * @param {() => unknown} onchange
 */
export function nameField(label, onchange, { required = true } = {}) {
  const input = el("input", { required, autocomplete: "off", oninput: () => void onchange() });
  const suggestions = el("div.suggestions", { role: "group", ariaLabel: "Suggested names" });
  /** @param {string} name */
  const set = (name) => {
    input.value = name;
    fill(suggestions);
    onchange();
  };
  /** @param {string} name */
  const suggestion = (name) => button(name, () => [set(name), input.focus()], "small");
  whenTyped(input, async (signal) => {
    const asked = { find: input.value, limit: SUGGESTED };
    // A key that may not list the speakers gets no suggestions.
    /** @type {Listing | null} */
    const found = input.value.trim()
      ? await call("GET", "speakers", asked, signal).catch(() => null)
      : null;
    const names = found?.speakers.map(({ name }) => name) ?? [];
    if (!signal.aborted)
      fill(suggestions, names.filter((name) => name !== input.value).map(suggestion));
  });
  return { input, set, node: el("div.grow", {}, field(label, input), suggestions) };
}
