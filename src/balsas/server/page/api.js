// Calling the server.

const POLL_MS = 250;

export async function request(method, path, fields = {}, signal = undefined) {
  const body = new FormData();
  for (const [key, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value ?? "") body.append(key, value);
  }
  const response = await fetch(`v1/${path}`, {
    method,
    signal,
    body: ["POST", "PATCH"].includes(method) ? body : undefined,
    headers: { Authorization: `Bearer ${sessionStorage.token}` },
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw explained(refusal?.error ?? { message: `The server answered ${response.status}.` });
}

export const call = async (...parts) => (await request(...parts)).json();
export const speakerPath = (name) => `speakers/${encodeURIComponent(name)}`;

// Resolves to the job's last status. Aborting cancels it on the server too.
export async function job(path, fields, { signal, progress }) {
  let status = await call("POST", `${path}?job=true`, fields);
  while (["waiting", "running"].includes(status.state)) {
    progress(status);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    status = await call(signal.aborted ? "DELETE" : "GET", `jobs/${status.id}`);
  }
  if (status.state !== "done") throw explained(status.error ?? { message: "Cancelled." });
  return status;
}

// Messages name the command line's options; here those are controls.
function explained({ code, message }) {
  const remedies = {
    several_voices: [/; choose one with --.*/, ". Choose one voice, or use a recording of one person."],
    other_voice: [/; --force.*/, ". If it is the same person, tick “Enrol even if it does not fit”."],
    not_enrolled: [/; enrol .* with --text/, ". Enrol a recording of all ten digits first."],
  };
  return new Error(remedies[code] ? message.replace(...remedies[code]) : message);
}
