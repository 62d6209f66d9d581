// A recording's channels on one time axis: to zoom, to select a stretch in, and to play.

import { button, el, field, fill, row } from "../base/dom.js";
import { clock, parseTime } from "../base/words.js";
import { draw } from "./drawing.js";
import { within } from "./intervals.js";
import { play, playButton } from "./player.js";
import { bars, setBars, showSpan, strip } from "./strip.js";

/** @typedef {import("./channels.js").Channel} Channel */

const [SHORTEST_VIEW_SECONDS, ZOOM] = [0.5, 3];

export class Timeline {
  /** Below the channels, for the voices' lanes. */
  lanes = el("div");
  /** Beside the selection's fields, for what can be done with it. */
  actions = el("span.row.tight");
  #from = el("input", { inputMode: "decimal" });
  #to = el("input", { inputMode: "decimal" });
  #axis = el("div.axis");
  #scroll = el("input", { type: "range", step: "any", ariaLabel: "Scroll" });
  #drawing = new AbortController();

  /** @param {Channel[]} channels */
  constructor(channels) {
    this.channels = channels;
    this.seconds = Math.max(...channels.map(({ seconds }) => seconds));
    /** @type {Interval} */
    this.view = [0, this.seconds];
    this.canvases = channels.map(() =>
      el("canvas", { role: "img", ariaLabel: "Waveform, and spectrogram up to 8 kHz" }),
    );
    this.#scroll.oninput = () => this.#show(this.#scroll.valueAsNumber, this.#width);
    for (const input of [this.#from, this.#to]) input.oninput = () => this.#showSelection();
    const zooming = row(
      el("button.small", { type: "button", onclick: () => this.#zoom(1 / ZOOM) }, "Zoom in"),
      el("button.small", { type: "button", onclick: () => this.#zoom(ZOOM) }, "Zoom out"),
      button("Zoom to selection", () => this.#zoomTo(this.selection), "small"),
      button("Show all", () => this.#show(0, this.seconds), "small"),
    );
    this.node = el(
      "div.timeline",
      {},
      channels.map((_, number) => this.#plot(number)),
      this.#axis,
      this.#scroll,
      this.lanes,
      zooming,
      row(field("From", this.#from, "short"), field("To", this.#to, "short"), this.actions),
    );
    this.#select([0, this.seconds]);
    this.#show(0, this.seconds);
  }

  /** @returns {Interval | null} Null if it is empty, or if a field holds no time. */
  get selection() {
    const times = [this.#from, this.#to].map(({ value }) =>
      Math.min(parseTime(value), this.seconds),
    );
    const [start, end] = times.sort((one, other) => one - other);
    return start < end ? [start, end] : null;
  }

  /** @param {string} kind The class of the bars over every channel. @param {Interval[]} intervals */
  overlay(kind, intervals) {
    for (const path of this.node.querySelectorAll(`.plot .${kind}`)) setBars(path, intervals);
  }

  /**
   * Make a strip and a button that play some intervals on their own channel, and nothing else.
   * @param {string} name
   * @param {number} channel
   * @param {Interval[]} intervals
   */
  lane(name, channel, intervals) {
    let chosen = intervals;
    const path = bars("chosen", chosen);
    const svg = strip(this.view, bars("turns", intervals), path);
    svg.onclick = (event) =>
      this.#play(channel, within(intervals, [[this.#timeAt(event), Infinity]]));
    const playing = playButton("Play", (onend) => {
      const onward = within(chosen, [[this.selection?.[0] ?? 0, Infinity]]);
      this.#play(channel, onward.length ? onward : chosen.length ? chosen : intervals, onend);
    });
    playing.ariaLabel = `Play ${name}`;
    /** @param {Interval[]} part */
    const choose = (part) => {
      chosen = part;
      setBars(path, part);
    };
    return { svg, playing, choose };
  }

  get #width() {
    return this.view[1] - this.view[0];
  }

  /** @param {number} number */
  #plot(number) {
    const over = strip(this.view, bars("marks"), bars("selection"), bars("cursor"));
    const plot = el("div.plot", {}, this.canvases[number], over);
    let anchor = 0;
    plot.onpointerdown = (event) => {
      plot.setPointerCapture(event.pointerId);
      anchor = this.#timeAt(event);
      this.#select([anchor, this.seconds]);
    };
    plot.onpointermove = (event) => {
      const time = this.#timeAt(event);
      if (plot.hasPointerCapture(event.pointerId) && Math.abs(time - anchor) > this.#width / 200) {
        this.#select([Math.min(anchor, time), Math.max(anchor, time)]);
      }
    };
    const text = this.channels.length > 1 ? `Play channel ${number}` : "Play";
    const playing = playButton(text, (onend) =>
      this.#play(number, [this.selection ?? this.view], onend),
    );
    return [row(playing), plot];
  }

  /** @param {MouseEvent} event */
  #timeAt({ clientX }) {
    const box = this.node.getBoundingClientRect();
    return this.view[0] + Math.min(Math.max((clientX - box.left) / box.width, 0), 1) * this.#width;
  }

  /** @param {Interval} span */
  #select([start, end]) {
    [this.#from.value, this.#to.value] = [clock(start, 2), clock(end, 2)];
    this.#showSelection();
  }

  #showSelection() {
    const span = this.selection;
    this.overlay("selection", span && span[1] - span[0] < this.seconds - 0.01 ? [span] : []);
  }

  /** @param {number} factor */
  #zoom(factor) {
    const [start, end] = (this.selection && within([this.selection], [this.view])[0]) ?? this.view;
    const width = Math.max(factor * this.#width, SHORTEST_VIEW_SECONDS);
    this.#show((start + end - width) / 2, width);
  }

  /** @param {Interval | null} span */
  #zoomTo(span) {
    if (span) this.#show(span[0], Math.max(span[1] - span[0], SHORTEST_VIEW_SECONDS));
  }

  /** @param {number} from @param {number} wanted The view's width. */
  #show(from, wanted) {
    const width = Math.min(wanted, this.seconds);
    const start = Math.min(Math.max(from, 0), this.seconds - width);
    this.view = [start, start + width];
    Object.assign(this.#scroll, {
      max: this.seconds - width,
      value: start,
      hidden: width === this.seconds,
    });
    const ticks = [0, 1, 2, 3, 4].map((tick) =>
      clock(start + (tick * width) / 4, width < 20 ? 1 : 0),
    );
    fill(
      this.#axis,
      ticks.map((text) => el("span", {}, text)),
    );
    for (const svg of this.node.querySelectorAll("svg")) showSpan(svg, this.view);
    this.#drawing.abort();
    this.#drawing = new AbortController();
    for (const [number, canvas] of this.canvases.entries()) {
      draw(canvas, this.channels[number], this.view, this.#drawing.signal);
    }
  }

  /** @param {number} channel @param {Interval[]} intervals */
  #play(channel, intervals, onend = () => {}) {
    play(this.channels[channel].wav, intervals, (time) => {
      this.overlay("cursor", time === null ? [] : [[time, time]]);
      if (time === null) onend();
    });
  }
}
