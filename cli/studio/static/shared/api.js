// Calls to the local server.

import { element } from "./dom.js";

const MOST_KEPT_ALIVE = 32e3; // bytes; browsers allow 64 kB for all such requests together

/** The response, if it is no refusal. */
export async function request(path, method = "GET", body = undefined) {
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
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({
    error: "Xunpu failed. The window that started the studio shows why.",
  }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const api = async (...asked) => (await request(...asked)).json();

/** Fetched first, so that a failure is a message rather than a file. */
export async function download(...asked) {
  const response = await request(...asked);
  const [, name] = response.headers.get("Content-Disposition").split("''");
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
}
