import { AstragalError, isPassing, refusal } from "./errors.ts";
import { backoff, sleep } from "./waiting.ts";

/** A template whose values are escaped as parts of a path. */
export const route = (parts: TemplateStringsArray, ...values: string[]) =>
  String.raw(parts, ...values.map(encodeURIComponent));

export function query(parameters: Record<string, string | null | undefined>) {
  const given = Object.entries(parameters).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** GET one of a node's routes, trying again while it does not answer. */
export async function fetchJson(address: string, token?: string): Promise<any> {
  // Older browsers would take the token along to wherever a redirect leads.
  const signed: RequestInit = token
    ? { headers: { Authorization: `Bearer ${token}` }, redirect: "error" }
    : {};
  for (let tries = 0; tries < 6; tries++) {
    const response = await fetch(address, { ...signed, signal: AbortSignal.timeout(15_000) }).catch(
      () => null,
    );
    const body = await response?.json().catch(() => null);
    if (body && response?.ok) return body;
    if (body?.code && !isPassing(body)) throw refusal(body);
    await sleep(backoff(tries));
  }
  throw new AstragalError("unreachable", `no answer from ${address}`);
}
