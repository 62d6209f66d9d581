// A live call: the microphone's samples go to the server, and its updates come back.

import { Refusal } from "../base/refusals.js";
import { signIn, token } from "../base/session.js";
import { capture } from "./microphone.js";

/**
 * @param {object} start The arguments of the call.
 * @param {{ended: AbortSignal, dropped: AbortSignal, onready: () => void, onupdate: (update: Update) => void}} options
 *   `ended` asks for the last update; `dropped` hangs up without one.
 * @returns {Promise<Update>} The last update.
 */
export async function listen(start, { ended, dropped, onready, onupdate }) {
  const [over, sent] = [new AbortController(), token()];
  const address = new URL("v1/listen", document.baseURI);
  address.protocol = address.protocol.replace("http", "ws");
  try {
    const { rate, port } = await capture(AbortSignal.any([ended, dropped, over.signal]));
    const socket = new WebSocket(address);
    dropped.addEventListener("abort", () => socket.close());
    socket.onopen = () =>
      socket.send(JSON.stringify({ ...start, token: sent, encoding: "f32le", rate }));
    /** @param {Float32Array<ArrayBuffer> | string} message */
    const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(message);
    return await new Promise((resolve, reject) => {
      socket.onclose = () =>
        reject(new Refusal({ code: "no_answer", message: "The call was cut off" }));
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        if (message.error) reject(new Refusal(message.error));
        else if (message.final) resolve(message);
        else if (!message.ready) onupdate(message);
        else if (ended.aborted) send("end");
        else {
          port.onmessage = (block) => ended.aborted || send(block.data);
          ended.addEventListener("abort", () => send("end"));
          onready();
        }
      };
    });
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "bad_token")) throw error;
    over.abort();
    if (!(await signIn(sent))) throw error;
    return listen(start, { ended, dropped, onready, onupdate });
  } finally {
    over.abort();
  }
}
