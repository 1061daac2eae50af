// The HTTP API, and the token that opens it. The token is only ever sent as a header.

import { ROOT } from "../shell/paths.js";
import { plainly } from "../shell/wording.js";

/** @import { Json } from "../../astragal.js" */

const STORED_AS = `astragal${ROOT.slice(0, -1)}.console`;
const PATIENCE_MILLISECONDS = 30_000;

/** A request that failed. Its message is a sentence for the operator. */
export class Problem extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(`${plainly({ message })}.`);
    this.code = code;
  }

  get isAboutToken() {
    return ["unauthorized", "forbidden"].includes(this.code);
  }
}

let token = "";
try {
  token = sessionStorage.getItem(STORED_AS) ?? "";
} catch {
  // Storage is forbidden, so each load asks for the token.
}

export const hasToken = () => token !== "";

export const holdsToken = (/** @type {string} */ text) => text.includes(token);

/** For this tab, until it is closed. @param {string} given */
export function keepToken(given) {
  token = given;
  try {
    sessionStorage.setItem(STORED_AS, token);
  } catch {
    // As above.
  }
}

/** @type {(why: string) => void} */
let tokenRefused = () => {};

/** @param {typeof tokenRefused} listener */
export const onTokenRefused = (listener) => (tokenRefused = listener);

/** @typedef {{query?: Record<string, string | number | null>, body?: Json, signal?: AbortSignal}} Extras */

/** @param {string} method @param {string[]} path Its parts after `api`. @param {Extras} [extras] @returns {Promise<Json>} */
export async function request(method, path, { query = {}, body, signal } = {}) {
  // A browser resolves these, escaped or not, and would call another route.
  if (path.some((part) => /^\.{0,2}$/.test(part)))
    throw new Problem("bad_id", "a browser cannot ask for this id");
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === null ? [] : [[name, `${value}`]],
  );
  const address = new URL(`${ROOT}api/${path.map(encodeURIComponent).join("/")}`, location.href);
  address.search = new URLSearchParams(given).toString();

  const reply = await fetch(address, {
    method,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
  }).catch(() => null);
  const answer = await reply?.json().catch(() => null);
  signal?.throwIfAborted();
  if (reply?.ok && answer) return answer;

  // What is not in our shape comes from a proxy.
  const silence = `the server did not answer${reply ? ` (HTTP ${reply.status})` : ""}`;
  const doubt = method === "GET" ? "" : ", so this may or may not have been done";
  const problem = answer?.code
    ? new Problem(answer.code, answer.message)
    : new Problem("unavailable", silence + doubt);
  if (problem.isAboutToken)
    tokenRefused(problem.code === "forbidden" ? "It lacks the claim “manage”." : problem.message);
  throw problem;
}

/** @param {string[]} path @param {Extras} [extras] */
export const get = (path, extras) => request("GET", path, extras);

/** What to say of a failed request: nothing, if nobody waits for it any more. @param {unknown} error */
export function wordsFor(error) {
  if (error instanceof Problem) return error.message;
  if (error instanceof DOMException && error.name === "AbortError") return "";
  throw error;
}
