// Calls to the local server.

const MOST_BYTES = 100e6;

export function upload(path, file) {
  if (file.size > MOST_BYTES) {
    throw new Error(`${file.name} is larger than ${MOST_BYTES / 1e6} MB.`);
  }
  return api(`${path}?name=${encodeURIComponent(file.name)}`, "POST", file);
}

export async function api(path, method = "GET", body = undefined) {
  const isJson = body && !(body instanceof Blob);
  const response = await fetch(`api/${path}`, {
    method,
    body: isJson ? JSON.stringify(body) : body,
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
