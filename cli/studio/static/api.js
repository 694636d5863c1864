// Calls to the local server.

const MOST_BYTES = 100e6;
const MOST_KEPT_ALIVE = 32e3; // bytes; browsers allow 64 kB for all such requests together

/** Several files go as one body, with their sizes. */
export function upload(path, ...files) {
  const body = new Blob(files);
  if (body.size > MOST_BYTES) {
    const what = files.length > 1 ? `${files[0].name} with the other pages` : files[0].name;
    throw new Error(`${what} is larger than ${MOST_BYTES / 1e6} MB.`);
  }
  const query = new URLSearchParams(
    files.flatMap(({ name, size }) => [["name", name], ["size", size]]),
  );
  return api(`${path}?${query}`, "POST", body);
}

export async function api(path, method = "GET", body = undefined) {
  const isJson = body && !(body instanceof Blob);
  const sent = isJson ? new TextEncoder().encode(JSON.stringify(body)) : body;
  const response = await fetch(`api/${path}`, {
    method,
    body: sent,
    keepalive: Boolean(isJson) && sent.length < MOST_KEPT_ALIVE, // a change outlives its page
    headers: isJson ? { "Content-Type": "application/json" } : {},
  }).catch(() => {
    throw new Error("The studio is not running. Start it again, and reload this page.");
  });
  const answer = await response.json().catch(() => ({
    error: "Xunpu failed. The terminal shows why.",
  }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
