// Calls to the local server.

const MOST_KEPT_ALIVE = 32e3; // bytes; browsers allow 64 kB for all such requests together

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
    error: "Xunpu failed. The window that started the studio shows why.",
  }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
