// Runs in the audio thread, and posts the microphone's samples in blocks.

const BLOCK_SAMPLES = 4096;

class Capture extends AudioWorkletProcessor {
  /** @type {number[]} */
  #held = [];

  /** @param {Float32Array[][]} inputs */
  process([[samples = new Float32Array()]]) {
    if (this.#held.push(...samples) >= BLOCK_SAMPLES) {
      this.port.postMessage(Float32Array.from(this.#held.splice(0)));
    }
    return true;
  }
}

registerProcessor("capture", Capture);
