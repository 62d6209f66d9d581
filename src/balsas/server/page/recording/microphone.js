// The microphone: a recording from it, or a stream of its samples.

// A telephone's processing would change the voice that is being measured.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

/** @param {AbortSignal} signal Switches it off, even if it comes while the browser is asking. */
async function open(signal) {
  const stream = await navigator.mediaDevices
    ?.getUserMedia({ audio: UNPROCESSED })
    .catch(() => null);
  if (!stream)
    throw new Error("No microphone: allow it, and open this page on localhost or over HTTPS.");
  const release = () => {
    for (const track of stream.getTracks()) track.stop();
  };
  if (signal.aborted) release();
  else signal.addEventListener("abort", release);
  return stream;
}

/**
 * Record until the signal.
 * @param {AbortSignal} signal
 * @param {() => void} onstart
 * @returns {Promise<File | null>}
 */
export async function record(signal, onstart) {
  const stream = await open(signal);
  if (signal.aborted) return null;
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 96000 });
  recorder.onstart = onstart;
  recorder.start();
  signal.addEventListener("abort", () => recorder.stop());
  /** @type {BlobEvent} */
  const { data } = await new Promise((resolve) =>
    recorder.addEventListener("dataavailable", resolve),
  );
  const time = new Date().toTimeString().slice(0, 8).replaceAll(":", "-");
  const name = `microphone ${time}.${data.type.match(/\/(\w+)/)?.[1] ?? "webm"}`;
  return data.size ? new File([data], name) : null;
}

/**
 * Start capturing 32-bit samples, until the signal. They wait in the port until it is listened to.
 * @param {AbortSignal} signal
 */
export async function capture(signal) {
  const stream = await open(signal);
  signal.throwIfAborted();
  const context = new AudioContext();
  signal.addEventListener("abort", () => context.close());
  await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
  const options = {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: /** @type {const} */ ("explicit"),
  };
  const node = new AudioWorkletNode(context, "capture", options);
  context.createMediaStreamSource(stream).connect(node);
  return { rate: context.sampleRate, port: node.port };
}
