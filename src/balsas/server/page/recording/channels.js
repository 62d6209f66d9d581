// A recording's channels, as the server sends them: 16-bit WAV files end to end. They stay in
// blobs, which a browser may keep on disk, so that hours of audio cost little memory.

export const RATE = 16000;
const HEADER_BYTES = 44;

export class Channel {
  /** @param {Blob} wav */
  constructor(wav) {
    this.wav = wav;
    this.seconds = (wav.size - HEADER_BYTES) / 2 / RATE;
  }

  /** @param {number} first @param {number} count */
  async samples(first, count) {
    const start = HEADER_BYTES + 2 * first;
    return new Int16Array(await this.wav.slice(start, start + 2 * count).arrayBuffer());
  }
}

/** @param {Response} response */
export async function readChannels(response) {
  const all = await response.blob();
  const channels = [];
  for (let start = 0; start < all.size; ) {
    const size =
      8 + new DataView(await all.slice(start, start + 8).arrayBuffer()).getUint32(4, true);
    channels.push(new Channel(all.slice(start, start + size, "audio/wav")));
    start += size;
  }
  return channels;
}
