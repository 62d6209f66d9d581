// One side of a comparison: see it, hear it, and choose what to use of it.

import { call, request } from "./api.js";
import { Outcome, button, card, clock, el, faint, field, fill, row, warnings } from "./dom.js";
import { draw, samplesOf } from "./drawing.js";
import { Picker } from "./picker.js";

export class Recording {
  constructor(side, title, onchange) {
    Object.assign(this, { side, onchange });
    this.picker = new Picker(title, { onchange: ([file]) => this.load(file) });
    this.view = new Outcome("Any audio or video format.");
    this.voices = new Outcome();
    this.node = card(title, this.picker.node, this.view.node, this.voices.node);
  }

  // The fields of a request. With marks, a chosen voice only gives the channel.
  fields() {
    const [file] = this.picker.needed();
    const labels = this.marks.map(([start, end]) => `${start}\t${end}\t\n`);
    const chosen = labels.length
      ? { [`${this.side}_labels`]: new File(labels, "marked stretches"), [`${this.side}_channel`]: this.channel }
      : { [`${this.side}_speaker`]: this.speaker };
    return { [this.side]: file, ...chosen };
  }

  load(audio) {
    Object.assign(this, { marks: [], speaker: "", channel: "" });
    this.onchange();
    this.voices.reset();
    this.view.run("Decoding", async ({ signal }) => {
      const buffer = await (await request("POST", "preview", { audio }, signal)).arrayBuffer();
      signal.throwIfAborted();
      const shown = this.showSound(buffer);
      this.voices.run("Finding the voices", async (own) => this.showVoices(await call("POST", "diarize", { audio }, own.signal)));
      return shown;
    });
  }

  showSound(buffer) {
    const samples = samplesOf(buffer);
    const canvas = el("canvas", { role: "img", ariaLabel: "Waveform, and spectrogram up to 8 kHz" });
    draw(canvas, samples);
    this.seconds = samples.seconds;
    URL.revokeObjectURL(this.player?.src);
    this.player = el("audio", { controls: true, src: URL.createObjectURL(new Blob([buffer], { type: "audio/wav" })) });
    const [cursor, selection, marked, list] = [el("div.cursor"), el("div.selection"), el("span"), el("div.row.middle")];
    const follow = () => {
      cursor.style.left = this.share(this.player.currentTime);
      if (this.player.currentTime >= this.stopAt) this.player.pause();
      if (!this.player.paused) requestAnimationFrame(follow);
    };
    this.player.onplay = this.player.onseeked = follow;
    this.player.onpause = () => (this.stopAt = Infinity);

    const whole = Math.floor(this.seconds * 10) / 10;
    const [from, to] = [0, whole].map((value) => el("input", { type: "number", min: 0, max: whole, step: 0.1, value }));
    const span = () => [from, to].map((input) => Math.min(Math.max(+input.value, 0), whole)).sort((a, b) => a - b);
    from.oninput = to.oninput = () => this.place(selection, span());
    const plot = el("div.plot", {}, canvas, marked, selection, cursor);
    plot.onpointerdown = plot.onpointermove = (event) => {
      if (!event.buttons) return;
      const box = plot.getBoundingClientRect();
      to.value = (((event.clientX - box.left) / box.width) * this.seconds).toFixed(1);
      if (event.type === "pointerdown") from.value = to.value;
      to.oninput();
    };
    const setMarks = (marks) => {
      this.marks = marks;
      this.onchange();
      fill(marked, marks.map((mark) => this.place(el("div.marked"), mark)));
      const unmark = (mark) => button(`Unmark ${mark.join("–")} s`, () => setMarks(marks.filter((one) => one !== mark)), ".small");
      fill(list, marks.length > 0 && el("span.faint", {}, "Only these are used:"), marks.map(unmark));
    };
    return [
      plot,
      el("div.axis", {}, [0, 0.25, 0.5, 0.75, 1].map((share) => el("span", {}, clock(share * this.seconds)))),
      this.player,
      row(
        field("From, s", from, ".short"),
        field("To, s", to, ".short"),
        button("Play stretch", () => this.play(span())),
        button("Mark stretch", () => span()[0] < span()[1] && setMarks([...this.marks, span()])),
      ),
      list,
    ];
  }

  showVoices({ speakers, seconds, warnings: texts }) {
    const choice = (value, text, channel = "") => {
      const onchange = () => {
        Object.assign(this, { speaker: value, channel: String(channel) });
        this.onchange();
      };
      return el("label.inline", {}, el("input", { type: "radio", name: this.side, checked: !value, onchange }), text);
    };
    const isChoice = speakers.length > 1;
    const rows = speakers.map(({ name, channel, intervals, speech_seconds: length }) => {
      const text = `${name}, ${length.toFixed(1)} s of speech`;
      const turns = intervals.filter(([start]) => start < this.seconds).map((turn, index) => {
        const label = `Play ${name} from ${clock(turn[0])}`;
        const bar = el("button", { type: "button", ariaLabel: label, title: label, tabIndex: index < 10 ? 0 : -1 });
        bar.onclick = () => this.play(turn);
        return this.place(bar, turn);
      });
      return el("div.voice", {}, isChoice ? choice(name, text, channel) : el("span.faint", {}, text), el("div.turns", {}, turns));
    });
    const anyone = this.side === "known" ? "No choice: only one person may talk" : "Any of the voices";
    const cut = seconds > this.seconds + 1 && faint(`The first ${clock(this.seconds)} are shown; all of it is used.`);
    return [el("div", {}, rows), isChoice && choice("", anyone), cut, warnings(texts)];
  }

  play([start, end]) {
    this.player.currentTime = start;
    this.stopAt = end > start ? end : Infinity;
    this.player.play().catch(() => {});
  }

  share(seconds) {
    return `${(100 * seconds) / this.seconds}%`;
  }

  place(node, [start, end]) {
    Object.assign(node.style, { left: this.share(start), width: this.share(Math.min(end, this.seconds) - start) });
    return node;
  }
}
