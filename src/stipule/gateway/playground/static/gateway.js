// Calls to the gateway. The key lives in this variable and nowhere else.

import { byId } from "./dom.js";

let key = "";

/** The gateway gave no verdict. `status` is 0 where it gave no answer at all. */
export class GatewayError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function ask(path, record, signal) {
  const sentKey = key;
  const request = {
    method: record ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: record && JSON.stringify(record),
    cache: "no-store",
    signal,
  };
  const response = await fetch(path, request).catch(() => {
    throw new GatewayError("The gateway does not answer. Is `stipule serve` still running?", 0);
  });
  const { status } = response;
  const answer = await response.json().catch(() => {
    throw new GatewayError(`The gateway's answer can't be read (status ${status})`, 0);
  });
  if (status === 401) {
    if (sentKey === key) askForKey(key ? "That is not the gateway's key." : "");
    throw new GatewayError("The gateway needs its API key", status);
  }
  if (!response.ok || answer.error) throw new GatewayError(answer.error?.message ?? `Status ${status}`, status);
  byId("unlock").hidden = true;
  return answer;
}

function askForKey(problem) {
  byId("key-problem").textContent = problem;
  if (!byId("unlock").hidden) return;
  byId("unlock").hidden = false;
  byId("key").focus();
}

export function whenKeyIsGiven(retry) {
  byId("unlock").addEventListener("submit", (event) => {
    event.preventDefault();
    const typed = byId("key").value.trim();
    if (!/^[ -~\xa0-\xff]+$/.test(typed)) {
      askForKey(typed ? "The key has a character that can't be sent. Copy it again." : "Type the key first.");
      return;
    }
    key = typed;
    byId("key").value = "";
    retry();
  });
}
