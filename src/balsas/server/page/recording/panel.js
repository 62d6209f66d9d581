// One recording: see it, hear it, and choose the speech that is used.

import { request, runJob } from "../base/api.js";
import { button, el, faint, fill, row, ticked } from "../base/dom.js";
import { Outcome } from "../base/outcome.js";
import { counted, spanText } from "../base/words.js";
import { speechUsed, warnings } from "../results/parts.js";
import { readChannels } from "./channels.js";
import { merged, within } from "./intervals.js";
import { stopSound } from "./player.js";
import { Timeline } from "./timeline.js";

/** @typedef {{isOnePerson: boolean, onchange: () => void, onremove: () => void}} Options */

const NO_STRETCH = "Give two different times in the recording, such as 8 and 1:05.5.";

// Recordings load in three queues, so that choosing fifty does not flood the server.
const queues = [0, 1, 2].map(() => ({ size: 0, last: Promise.resolve() }));
let panelCount = 0;

/** @param {() => Promise<void>} work */
function inTurn(work) {
  const queue = queues.reduce((one, other) => (other.size < one.size ? other : one));
  queue.size++;
  queue.last = queue.last.then(work).finally(() => queue.size--);
  return queue.last;
}

export class Panel {
  /** For a view's own fields about this recording. */
  extras = el("div");
  /** @type {Voice[] | null} */
  #voices = null;
  /** @type {Interval[]} */
  #marks = [];
  #chosen = "";
  seconds = 0;
  #sound = new Outcome();
  #finding = new Outcome();
  #isRemoved = false;
  #loaded;
  #found = Promise.resolve();
  /** @type {Map<Voice, (part: Interval[]) => void>} */
  #lanes = new Map();

  /** @param {File} file @param {Options} options */
  constructor(file, options) {
    this.file = file;
    this.options = options;
    const remove = button("Remove", options.onremove, "small");
    remove.ariaLabel = `Remove ${file.name}`;
    const title = row(el("h3.grow", {}, file.name), remove);
    this.node = el(
      "div.panel",
      { role: "group", ariaLabel: file.name },
      title,
      this.#sound.node,
      this.extras,
    );
    this.#loaded = inTurn(async () => {
      if (!this.#isRemoved) await this.#sound.load("Decoding", (task) => this.#open(task));
      await this.#found;
    });
  }

  close() {
    this.#isRemoved = true;
    for (const outcome of [this.#sound, this.#finding]) outcome.reset();
    stopSound();
    this.node.remove();
  }

  /**
   * What the panel shows, as a request's `speaker` and `marks`, once its voices are known. With
   * either, the server numbers the voices just as it did for the panel.
   */
  async choice({ saysText = false } = {}) {
    await this.#loaded;
    await this.#found;
    const voices = this.#voices ?? [];
    const isOpen = voices.length > 1 && !this.#chosen && !this.#marks.length;
    const spans = isOpen ? [[0, this.seconds]] : this.#marks;
    if (isOpen && this.options.isOnePerson) {
      throw new Error(
        `${this.file.name} holds ${counted(voices.length, "voice")}. Choose one in its panel, or mark stretches.`,
      );
    }
    // Parting a recording by voice might cut a word of its text.
    const only = voices.length === 1 && !saysText ? voices[0].name : "";
    const marks = spans.map((span) => span.map((time) => time.toFixed(2)).join("-")).join(",");
    return { speaker: this.#chosen || only, marks };
  }

  /** Name and draw the chosen speech, for a result. */
  summary() {
    const marked = this.#marks.length > 0 && `within ${this.#marks.map(spanText).join(", ")}`;
    const text = [this.file.name, this.#chosen, marked].filter(Boolean).join(", ");
    return speechUsed(
      text,
      this.seconds,
      merged((this.#voices ?? []).flatMap((voice) => this.#usedOf(voice))),
    );
  }

  /** @param {Voice} voice */
  #usedOf({ name, intervals, speech_seconds: seconds }) {
    if (!seconds || (this.#chosen && this.#chosen !== name)) return [];
    return this.#marks.length ? within(intervals, this.#marks) : intervals;
  }

  #changed() {
    for (const [voice, choose] of this.#lanes) choose(this.#usedOf(voice));
    this.options.onchange();
  }

  /** @param {Task} task */
  async #open({ signal }) {
    const timeline = new Timeline(
      await readChannels(await request("POST", "channels", { audio: this.file }, signal)),
    );
    this.seconds = timeline.seconds;
    const marked = el("div.row");
    const noStretch = el("p.failed", { role: "alert" }, NO_STRETCH);
    /** @param {Interval[]} marks */
    const setMarks = (marks) => {
      this.#marks = merged(marks);
      timeline.overlay("marks", this.#marks);
      const buttons = this.#marks.map((mark) =>
        button(
          `Unmark ${spanText(mark)}`,
          () => [setMarks(this.#marks.filter((one) => one !== mark)), marking.focus()],
          "small",
        ),
      );
      fill(marked, buttons.length > 0 && [faint("Only these stretches are used:"), buttons]);
      this.#changed();
    };
    const marking = button("Mark stretch", () => {
      const span = timeline.selection;
      if (span) setMarks([...this.#marks, span]);
      else marked.append(noStretch);
    });
    fill(timeline.actions, marking, el("span.faint", {}, "A selection counts once it is marked."));
    fill(timeline.lanes, this.#finding.node);
    this.#found = this.#finding.load("Finding the voices", async (task) =>
      this.#showVoices(
        timeline,
        await runJob("diarize", { audio: this.file }, task, { isListed: false }),
      ),
    );
    return [timeline.node, marked];
  }

  /** @param {Timeline} timeline @param {Diarization} found */
  #showVoices(timeline, { speakers, warnings: texts }) {
    this.#voices = speakers;
    const group = `voices-${panelCount++}`;
    /** @type {(value: string, text: string, disabled?: boolean) => HTMLElement} */
    const option = (value, text, disabled = false) => {
      const input = el("input", { type: "radio", name: group, checked: !value, disabled });
      input.onchange = () => {
        this.#chosen = value;
        this.#changed();
      };
      return speakers.length > 1 ? ticked(input, text) : el("span.faint", {}, text);
    };
    const lanes = speakers.map((voice) => {
      const { name, channel, speech_seconds: seconds } = voice;
      const { svg, playing, choose } = timeline.lane(name, channel, voice.intervals);
      this.#lanes.set(voice, choose);
      choose(this.#usedOf(voice));
      const where = timeline.channels.length > 1 ? `, channel ${channel}` : "";
      const amount = seconds ? `${seconds.toFixed(1)} s` : "never alone";
      return el(
        "div.voice",
        {},
        row(option(name, `${name}${where}, ${amount}`, !seconds), playing),
        svg,
      );
    });
    const anyone = this.options.isOnePerson
      ? "No voice chosen; go by the marks"
      : "Any of the voices";
    return [el("div", {}, lanes), speakers.length > 1 && option("", anyone), warnings(texts)];
  }
}
