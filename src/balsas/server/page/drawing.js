// A recording's waveform above its spectrogram.

const [RATE, HEADER_BYTES] = [16000, 44];
const [WIDTH, WAVE, BINS, SIZE, RANGE_DB] = [1200, 110, 256, 512, 65];

// From the server's WAV, with the louder channel at each sample.
export function samplesOf(buffer) {
  const channels = new DataView(buffer).getUint16(22, true);
  const all = new Int16Array(buffer, HEADER_BYTES);
  const at = (index) => {
    const [left, right] = [all[index * channels] ?? 0, all[index * channels + channels - 1] ?? 0];
    return (Math.abs(left) >= Math.abs(right) ? left : right) / 32768;
  };
  return { at, length: all.length / channels, seconds: all.length / channels / RATE };
}

export function draw(canvas, samples) {
  Object.assign(canvas, { width: WIDTH, height: WAVE + BINS });
  const context = canvas.getContext("2d");
  context.fillStyle = "#eef1f5";
  context.fillRect(0, 0, WIDTH, WAVE);
  context.fillStyle = "#1b2430";
  const step = samples.length / WIDTH;
  const columns = Array.from({ length: WIDTH }, (_, x) => {
    const start = Math.floor(x * step);
    let peak = 0;
    for (let i = start; i < start + step; i++) peak = Math.max(peak, Math.abs(samples.at(i)));
    context.fillRect(x, (WAVE * (1 - peak)) / 2, 1, Math.max(WAVE * peak, 1));
    return spectrum(samples, start);
  });
  const top = Math.max(...columns.map((levels) => Math.max(...levels)));
  const image = context.createImageData(WIDTH, BINS);
  columns.forEach((levels, x) =>
    levels.forEach((level, bin) => {
      const ink = Math.max(0, 1 + (level - top) / RANGE_DB);
      image.data.set([250 - 240 * ink, 251 - 215 * ink, 253 - 170 * ink, 255], 4 * ((BINS - 1 - bin) * WIDTH + x));
    }),
  );
  context.putImageData(image, 0, WAVE);
}

// In dB, of a pre-emphasised frame, by a radix-2 FFT.
function spectrum(samples, start) {
  const [re, im] = [new Float32Array(SIZE), new Float32Array(SIZE)];
  for (let i = 0; i < SIZE; i++) {
    let reversed = 0;
    for (let bit = 1; bit < SIZE; bit <<= 1) reversed = (reversed << 1) | (i & bit ? 1 : 0);
    re[reversed] = (samples.at(start + i + 1) - 0.95 * samples.at(start + i)) * Math.sin((Math.PI * i) / SIZE) ** 2;
  }
  for (let half = 1; half < SIZE; half <<= 1) {
    for (let k = 0; k < half; k++) {
      const [cos, sin] = [Math.cos((Math.PI * k) / half), -Math.sin((Math.PI * k) / half)];
      for (let a = k, b = k + half; a < SIZE; a += 2 * half, b += 2 * half) {
        const [x, y] = [re[b] * cos - im[b] * sin, re[b] * sin + im[b] * cos];
        [re[b], im[b], re[a], im[a]] = [re[a] - x, im[a] - y, re[a] + x, im[a] + y];
      }
    }
  }
  return Array.from({ length: BINS }, (_, bin) => 10 * Math.log10(re[bin] ** 2 + im[bin] ** 2 + 1e-12));
}
