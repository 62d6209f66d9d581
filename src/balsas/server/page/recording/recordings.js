// One side's recordings: from disk, dropped, or from the microphone, each in its panel.

import { button, card, el, fill } from "../base/dom.js";
import { record } from "./microphone.js";
import { Panel } from "./panel.js";
import { stopSound } from "./player.js";

const HINT = "or drop audio or video here";

export class Recordings {
  /** @type {Panel[]} */
  panels = [];
  #list = el("div");
  #note = el("span.faint", { ariaLive: "polite" }, HINT);
  #recordButton = button("Record", () => (this.#recording ? this.stopRecording() : this.#record()));
  /** @type {{stop: AbortController, ended: Promise<void>} | null} */
  #recording = null;

  /**
   * @param {string} title
   * @param {{multiple?: boolean, isOnePerson?: boolean, onchange?: () => void, onadd?: (panel: Panel) => void}} options
   */
  constructor(
    title,
    { multiple = false, isOnePerson = false, onchange = () => {}, onadd = () => {} },
  ) {
    this.title = title;
    this.options = { multiple, isOnePerson, onchange, onadd };
    const input = el("input", { type: "file", multiple, hidden: true });
    input.onchange = () => {
      this.#add([...(input.files ?? [])]);
      input.value = "";
    };
    const choose = button(multiple ? "Add files" : "Choose file", () => input.click());
    const place = el("div.drop", {}, input, choose, this.#recordButton, this.#note);
    this.node = card(title, place, this.#list);
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
      this.node.addEventListener(type, (event) => {
        place.classList.toggle("over", type === "dragover");
        if (type === "drop") this.#add([...(event.dataTransfer?.files ?? [])]);
      });
    }
    addEventListener("hashchange", () => this.stopRecording());
  }

  /** Resolves when what was being recorded, if anything, has its panel. */
  async stopRecording() {
    this.#recording?.stop.abort();
    await this.#recording?.ended;
  }

  /** Remove the recordings without calling `onchange`, as after they have been used. */
  clear() {
    for (const panel of this.panels.splice(0)) panel.close();
  }

  /**
   * The fields of a request, with one speaker and one set of marks for each file.
   * @param {string} name Of the files' field.
   * @param {"known" | "questioned"} side
   * @param {(panel: Panel) => boolean} saysText
   * @returns {Promise<Fields>}
   */
  async fields(name, side, saysText = () => false) {
    if (!this.panels.length) throw new Error(`${this.title}: choose a file, or record one.`);
    const choices = await Promise.all(
      this.panels.map((panel) => panel.choice({ saysText: saysText(panel) })),
    );
    return {
      [name]: this.panels.map(({ file }) => file),
      [`${side}_speaker`]: choices.map(({ speaker }) => speaker),
      [`${side}_marks`]: choices.map(({ marks }) => marks),
    };
  }

  summaries() {
    return this.panels.map((panel) => panel.summary());
  }

  /** @param {File[]} files */
  #add(files) {
    const { multiple, isOnePerson, onchange, onadd } = this.options;
    if (!files.length) return;
    fill(this.#note, multiple || files.length < 2 ? HINT : "Only one file is taken here.");
    if (!multiple) this.clear();
    for (const file of multiple ? files : files.slice(0, 1)) {
      const onremove = () => {
        this.panels = this.panels.filter((one) => one !== panel);
        panel.close();
        this.node.querySelector("button")?.focus();
        onchange();
      };
      const panel = new Panel(file, { isOnePerson, onchange, onremove });
      this.panels.push(panel);
      this.#list.append(panel.node);
      onadd(panel);
    }
    onchange();
  }

  #record() {
    const stop = new AbortController();
    stopSound();
    this.#showRecording(true, "Opening the microphone…");
    const ended = record(stop.signal, () => fill(this.#note, "Recording…")).then(
      (file) => {
        this.#showRecording(false, HINT);
        this.#add(file ? [file] : []);
      },
      (error) => this.#showRecording(false, error.message),
    );
    this.#recording = { stop, ended };
  }

  /** @param {boolean} isRecording @param {string} note */
  #showRecording(isRecording, note) {
    if (!isRecording) this.#recording = null;
    this.#recordButton.textContent = isRecording ? "Stop" : "Record";
    this.#recordButton.classList.toggle("danger", isRecording);
    fill(this.#note, note);
  }
}
