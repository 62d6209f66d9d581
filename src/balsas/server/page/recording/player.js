// The page's one player, so that two sounds never play at once.

import { button, el } from "../base/dom.js";

const TICK_MS = 25;
const audio = el("audio", { hidden: true });
document.body.append(audio);
addEventListener("keydown", ({ key }) => key === "Escape" && stopSound());

/** @type {Blob | null} */
let loaded = null;
/** @type {(() => void) | null} */
let finish = null;

export function stopSound() {
  audio.pause();
  finish?.();
  finish = null;
}

/**
 * Play some intervals of a sound, one after the other.
 * @param {Blob} wav
 * @param {Interval[]} intervals
 * @param {(seconds: number | null) => void} ontime Gets null at the end.
 */
export function play(wav, intervals, ontime) {
  stopSound();
  const left = [...intervals];
  if (!left.length) return ontime(null);
  if (wav !== loaded) {
    URL.revokeObjectURL(audio.src);
    audio.src = URL.createObjectURL(wav);
    loaded = wav;
  }
  audio.currentTime = left[0][0];
  const timer = setInterval(() => {
    if (audio.seeking) return;
    if (audio.currentTime >= left[0][1]) {
      left.shift();
      if (left.length) audio.currentTime = left[0][0];
    }
    if (left.length && !audio.paused) ontime(audio.currentTime);
    else stopSound();
  }, TICK_MS);
  finish = () => {
    clearInterval(timer);
    ontime(null);
  };
  audio.play().catch(() => {}); // it was stopped before it began
}

/**
 * A button that plays, and stops again.
 * @param {string} text
 * @param {(onend: () => void) => unknown} start
 */
export function playButton(text, start) {
  const toggle = () => {
    const wasPlaying = node.ariaPressed === "true";
    stopSound();
    if (wasPlaying) return;
    node.ariaPressed = "true";
    start(() => node.setAttribute("aria-pressed", "false"));
  };
  const node = button(text, toggle, "small play");
  node.ariaPressed = "false";
  return node;
}
