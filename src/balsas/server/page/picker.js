// Choosing recordings: from disk, by dropping them, or from the microphone.

import { button, el } from "./dom.js";

const HINT = "or drop a file here";
// A telephone's processing would change the voice that is being measured.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

export class Picker {
  files = [];

  constructor(label, { multiple = false, onchange = () => {} } = {}) {
    this.label = label;
    this.onchange = onchange;
    const input = el("input", { type: "file", multiple, ariaLabel: label, hidden: true });
    input.onchange = () => {
      this.set([...input.files]);
      input.value = "";
    };
    this.note = el("span.faint", { ariaLive: "polite" }, HINT);
    this.recordButton = button("Record", () => this.toggle());
    const choose = button(`Choose file${multiple ? "s" : ""}`, () => input.click());
    this.node = el("div.drop", { role: "group", ariaLabel: `${label} source` }, input, choose, this.recordButton, this.note);
    this.node.ondragover = this.node.ondragleave = this.node.ondrop = (event) => {
      event.preventDefault();
      this.node.classList.toggle("over", event.type === "dragover");
      if (event.type === "drop") this.set([...event.dataTransfer.files].slice(0, multiple ? undefined : 1));
    };
  }

  set(files) {
    if (!files.length) return;
    this.files = files;
    this.note.textContent = files.map((file) => file.name).join(", ");
    this.onchange(files);
  }

  clear() {
    this.files = [];
    this.note.textContent = HINT;
  }

  needed() {
    if (!this.files.length) throw new Error(`${this.label}: choose a file, or record one.`);
    return this.files;
  }

  async toggle() {
    if (this.recorder?.state === "recording") return this.recorder.stop();
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
      this.recorder = new MediaRecorder(stream, { audioBitsPerSecond: 96000 });
      this.recorder.ondataavailable = ({ data }) => {
        stream.getTracks().forEach((track) => track.stop());
        this.show(false);
        this.set([new File([data], `microphone.${data.type.match(/\/(\w+)/)?.[1] ?? "webm"}`)]);
      };
      this.recorder.start();
      this.show(true);
    } catch {
      this.note.textContent = "No microphone: allow it, and open this page on localhost or over HTTPS.";
    }
  }

  show(isRecording) {
    this.recordButton.textContent = isRecording ? "Stop" : "Record";
    this.recordButton.ariaPressed = isRecording;
    if (isRecording) this.note.textContent = "Recording…";
  }
}
