// A stretch of a channel as a waveform above its spectrogram, in black on nothing.

import { RATE } from "./channels.js";

const [WIDTH, WAVE, BINS, SIZE, RANGE_DB] = [900, 110, 256, 512, 65];
const BLOCK_SAMPLES = 2 ** 22; // that are read at once

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./channels.js").Channel} channel
 * @param {Interval} span
 * @param {AbortSignal} signal
 */
export async function draw(canvas, channel, [start, end], signal) {
  const step = ((end - start) * RATE) / WIDTH;
  const perBlock = Math.max(1, Math.floor(BLOCK_SAMPLES / step));
  const columns = [];
  for (let first = 0; first < WIDTH; first += perBlock) {
    const count = Math.min(perBlock, WIDTH - first);
    const offset = Math.floor(start * RATE + first * step);
    const samples = await channel.samples(offset, Math.ceil(count * step) + SIZE + 1);
    if (signal.aborted) return;
    for (let x = 0; x < count; x++) columns.push(column(samples, Math.floor(x * step), step));
  }
  const top = Math.max(...columns.map(({ levels }) => Math.max(...levels)), RANGE_DB);
  const image = new ImageData(WIDTH, WAVE + BINS);
  for (const [x, { peak, levels }] of columns.entries()) {
    /** @type {(y: number, ink: number) => void} */
    const dot = (y, ink) => image.data.set([255 * Math.max(ink, 0)], 4 * (y * WIDTH + x) + 3);
    const half = Math.ceil((WAVE / 2) * peak);
    for (let y = WAVE / 2 - half; y <= WAVE / 2 + half; y++) dot(y, 0.8);
    for (const [bin, level] of levels.entries())
      dot(WAVE + BINS - 1 - bin, 1 + (level - top) / RANGE_DB);
  }
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

/**
 * The peak of one pixel's samples, and the spectrum there.
 * @param {Int16Array} samples
 * @param {number} start
 * @param {number} count
 */
function column(samples, start, count) {
  let [peak, place] = [0, start];
  const [end, stride] = [Math.min(start + count, samples.length), Math.ceil(count / 20000)];
  for (let i = start; i < end; i += stride) {
    if (Math.abs(samples[i]) > peak) [peak, place] = [Math.abs(samples[i]), i];
  }
  return { peak: peak / 32768, levels: spectrum(samples, Math.max(start, place - SIZE / 2)) };
}

/**
 * In dB, of a pre-emphasised frame, by a radix-2 FFT.
 * @param {Int16Array} samples
 * @param {number} start
 */
function spectrum(samples, start) {
  const [re, im] = [new Float32Array(SIZE), new Float32Array(SIZE)];
  for (let i = 0; i < SIZE; i++) {
    let reversed = 0;
    for (let bit = 1; bit < SIZE; bit <<= 1) reversed = (reversed << 1) | (i & bit ? 1 : 0);
    const emphasised = (samples[start + i + 1] ?? 0) - 0.95 * (samples[start + i] ?? 0);
    re[reversed] = emphasised * Math.sin((Math.PI * i) / SIZE) ** 2;
  }
  for (let half = 1; half < SIZE; half <<= 1) {
    for (let k = 0; k < half; k++) {
      const [cos, sin] = [Math.cos((Math.PI * k) / half), -Math.sin((Math.PI * k) / half)];
      for (let a = k, b = k + half; a < SIZE; a += 2 * half, b += 2 * half) {
        const x = re[b] * cos - im[b] * sin;
        const y = re[b] * sin + im[b] * cos;
        re[b] = re[a] - x;
        im[b] = im[a] - y;
        re[a] += x;
        im[a] += y;
      }
    }
  }
  return re.subarray(0, BINS).map((real, bin) => 10 * Math.log10(real ** 2 + im[bin] ** 2 + 1));
}
