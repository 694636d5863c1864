// Calls to the local server.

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
