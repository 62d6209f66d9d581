// The place of one task's answer: empty, working, failed or done.

import { button, el, faint, fill, row } from "./dom.js";

/** @typedef {(task: Task) => Promise<Child>} Work */

const REPEAT_MS = 700; // within which a second press belongs to the first

export class Outcome {
  node = el("div.outcome", { ariaLive: "polite", tabIndex: -1 });
  /** @type {AbortController | null} */
  #running = null;
  #answeredAt = -Infinity;

  /** @param {string} hint Shown while there is no answer. */
  constructor(hint = "") {
    this.hint = hint;
    this.reset();
  }

  /** Abandon the task and take its answer away, as when an input has changed. */
  reset = () => {
    this.#running?.abort();
    this.#running = null;
    this.#answeredAt = -Infinity;
    this.#fill(this.hint && faint(this.hint));
  };

  /** @param {Child[]} children The keyboard keeps its place, though its button goes. */
  #fill(...children) {
    if (this.node.contains(document.activeElement)) this.node.focus({ preventScroll: true });
    fill(this.node, children);
  }

  /**
   * Do what the user asked for, once, however often they press.
   * @param {string} doing
   * @param {Work} work
   */
  async run(doing, work) {
    if (this.#running || performance.now() - this.#answeredAt < REPEAT_MS) return;
    await this.#show(doing, work, button("Cancel", this.reset, "small"), null);
  }

  /**
   * Fetch something to show, in place of what was being fetched, and offer to try again.
   * @param {string} doing
   * @param {Work} work
   */
  async load(doing, work) {
    this.#running?.abort();
    const again = button("Try again", () => this.load(doing, work), "small");
    await this.#show(doing, work, null, again);
  }

  /**
   * @param {string} doing
   * @param {Work} work
   * @param {Child} meanwhile
   * @param {Child} afterFailure
   */
  async #show(doing, work, meanwhile, afterFailure) {
    this.#running = new AbortController();
    const { signal } = this.#running;
    const [text, bar] = [el("p.faint", {}, `${doing}…`), el("progress", { ariaLabel: doing })];
    this.#fill(text, row(bar, meanwhile));
    /** @type {Task["progress"]} */
    const progress = ({ task, done = 0, total = 0 }) => {
      const words = `${task && task !== "Analysing" ? task : doing}…`;
      if (text.textContent !== words) text.textContent = words; // or a screen reader repeats it
      if (total > 1) Object.assign(bar, { max: total, value: done });
      else bar.removeAttribute("value");
    };
    try {
      const shown = await work({ signal, progress });
      if (signal.aborted) return;
      this.#fill(shown);
      this.#answeredAt = performance.now();
    } catch (error) {
      if (signal.aborted) return;
      const message = error instanceof Error ? error.message : String(error);
      this.#fill(el("p.failed", { role: "alert" }, message), afterFailure);
    }
    this.#running = null;
    if (meanwhile) this.node.scrollIntoView({ block: "nearest" });
  }
}
