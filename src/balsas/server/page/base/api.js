// Calling the server, and following its jobs.

import { Refusal } from "./refusals.js";
import { signIn, token } from "./session.js";

const [FIRST_POLL_MS, SLOWEST_POLL_MS] = [50, 700];

/** @type {(name: string) => string} */
export const speakerPath = (name) => `speakers/${encodeURIComponent(name)}`;

/**
 * Send fields as a form, or in the address of a GET or DELETE. A list keeps its empty entries,
 * since each belongs to one file.
 * @type {(method: string, path: string, fields?: Fields, signal?: AbortSignal) => Promise<Response>}
 */
export async function request(method, path, fields = {}, signal = undefined) {
  const [body, address] = [new FormData(), new URL(`v1/${path}`, document.baseURI)];
  const hasBody = ["POST", "PATCH"].includes(method);
  for (const [key, given] of Object.entries(fields)) {
    for (const value of Array.isArray(given) ? given : (given ?? "") === "" ? [] : [given]) {
      if (!hasBody) address.searchParams.append(key, String(value));
      else body.append(key, value instanceof Blob ? value : String(value ?? ""));
    }
  }
  const sent = token();
  const headers = { Authorization: `Bearer ${sent}` };
  const options = { method, signal, headers, body: hasBody ? body : undefined };
  const response = sent ? await fetch(address, options).catch(() => explainFailure(body)) : null;
  if (response?.ok) return response;
  if (!response || response.status === 401) {
    if (await signIn(sent)) return request(method, path, fields, signal);
    throw new Refusal({ code: "bad_token", message: "" });
  }
  const refusal = await response.json().catch(() => null);
  const code = response.status === 413 ? "too_large" : "no_answer"; // from a proxy
  throw new Refusal(refusal?.error ?? { code, message: `The answer was ${response.status}` });
}

/**
 * A browser fails in the same way for a file that it cannot read and a server that is away.
 * @param {FormData} body
 * @returns {Promise<never>}
 */
async function explainFailure(body) {
  for (const file of [...body.values()].filter((value) => value instanceof File)) {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Refusal({ code: "moved_file", message: `${file.name} has moved or changed` });
      });
  }
  throw new Refusal({ code: "no_answer", message: "The server does not answer" });
}

/** @type {<Answer>(...parts: Parameters<typeof request>) => Promise<Answer>} */
export const call = async (...parts) =>
  (await request(...parts)).json().catch(() => {
    throw new Refusal({ code: "no_answer", message: "The answer could not be read" });
  });

/**
 * Wait for a job to end, however long the connection is lost.
 * @type {<Result>(id: string, task: Task) => Promise<Job<Result>>}
 */
export async function follow(id, { signal, progress }) {
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(1.3 * pause, SLOWEST_POLL_MS)) {
    try {
      const status = await (await request("GET", `jobs/${id}`, {}, signal)).json();
      if (status.state === "waiting") progress({ task: "Waiting for its turn" });
      else if (status.state === "running") progress(status);
      else return status;
    } catch (error) {
      if (signal.aborted || (error instanceof Refusal && error.code !== "no_answer")) throw error;
      progress({ task: "The connection is lost; trying again" });
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** @type {<Result>(status: Job<Result>) => Result} */
export function resultOf({ result, error }) {
  if (result) return result;
  throw new Refusal(error ?? { code: "cancelled", message: "It was cancelled or erased" });
}

/**
 * Run a quick job. It is erased if the task is abandoned, or at its end unless it `isListed`.
 * @template Result
 * @param {string} path
 * @param {Fields} fields
 * @param {Task} task
 * @returns {Promise<Result>}
 */
export async function runJob(path, fields, task, { isListed = true } = {}) {
  /** @type {Job} */
  const { id } = await call("POST", `${path}?job=true`, fields, task.signal);
  try {
    return resultOf(/** @type {Job<Result>} */ (await follow(id, task)));
  } finally {
    if (task.signal.aborted || !isListed) request("DELETE", `jobs/${id}`).catch(() => {});
  }
}
