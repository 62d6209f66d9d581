// The token. Signing in happens over the page, so that its files and marks stay.

import { button, el, field, form, row, submitButton } from "./dom.js";

const input = el("input", { type: "password", autocomplete: "off", required: true });
const note = el("p.failed", { role: "alert" });
/** @type {HTMLDialogElement} */
const dialog = el(
  "dialog.card",
  { ariaLabel: "Sign in" },
  el("h2", {}, "Sign in"),
  el("p", {}, "Use the token that the server printed when it started, or your key."),
  form(
    "Sign in",
    () => setToken(input.value),
    row(
      field("Token", input),
      submitButton("Sign in"),
      button("Cancel", () => dialog.close()),
    ),
  ),
  note,
);
document.body.append(dialog);

export function changeKey() {
  note.hidden = true;
  dialog.showModal();
}

export const token = () => sessionStorage.getItem("token") ?? "";

/** @param {string} typed */
function setToken(typed) {
  // A header takes nothing but Latin-1, so the bytes of UTF-8 go as such.
  sessionStorage.setItem("token", String.fromCharCode(...new TextEncoder().encode(typed.trim())));
  input.value = "";
  dialog.close();
}

/**
 * Ask for a token in place of one that was refused.
 * @param {string} refused
 * @returns {Promise<boolean>} Whether there is one to try.
 */
export async function signIn(refused) {
  if (token() !== refused) return true;
  note.hidden = !refused;
  note.textContent = "The server does not take that token. It makes a new one when it restarts.";
  sessionStorage.removeItem("token");
  if (!dialog.open) dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  return token() !== "";
}

/**
 * Take the token of a link, if the address has one. What follows # never reaches a server.
 * @param {string} hash To put in its place.
 */
export function takeLinkedToken(hash) {
  const linked = location.hash.match(/^#token=(.+)/)?.[1];
  if (linked) {
    history.replaceState(null, "", location.pathname + hash);
    setToken(decodeURIComponent(linked));
  }
  return Boolean(linked);
}
