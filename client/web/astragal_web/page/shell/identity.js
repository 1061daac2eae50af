// Who this browser is. It draws nothing, so that a game's own page can use it too.

import { AstragalError, connect } from "../../astragal.js";
import { ROOT } from "./paths.js";
import { recall, rejoinOtherTabs, remember, setTabApart } from "./storage.js";

/** @import { Client, Options } from "../../astragal.js" */

/** How long another tab's write may take to show in this one. */
const SETTLING_MILLISECONDS = 3000;

/** An application with its own accounts hands its player over in the fragment, which no server log sees. */
const fragment = () => new URLSearchParams(location.hash.slice(1));

export const isGuest = (/** @type {string} */ player) => player.startsWith("guest:");

/** Whose a token claims to be. @param {string} token */
function playerOf(token) {
  try {
    return String(JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).sub);
  } catch {
    return "";
  }
}

const knownPlayer = () => playerOf(recall("token", ""));

/** Who to be, in order of preference. @param {string | null} handed @returns {Generator<Options>} */
function* identities(handed) {
  const token = handed || recall("token", "") || undefined;
  const name = recall("name", "") || undefined;
  yield* [{ token, name }, { token }];
  if (!handed) yield* rejoinOtherTabs() ? identities(null) : [{ name }, {}];
}

/** @param {Iterable<Options>} candidates */
async function connectAsFirstOf(candidates) {
  let refusal;
  for (const identity of candidates) {
    try {
      return await connect({ ...identity, url: `${location.origin}${ROOT}ws`, timeout: Infinity });
    } catch (error) {
      refusal = error;
      // One who is banned must not become a new guest, and lose the key to their games.
      if (!(error instanceof AstragalError) || error.code === "forbidden") break;
    }
  }
  throw refusal;
}

/**
 * Tabs that open together each make a guest, and all must settle on the one that is stored. Web Locks would
 * do it, but a page on plain http has none.
 * @returns {Promise<Client>}
 */
async function connectAsThisBrowser() {
  const known = knownPlayer();
  const client = await connectAsFirstOf(identities(null));
  if (client.player === known) return client;
  if (![known, client.player, ""].includes(knownPlayer())) {
    client.close();
    return connectAsThisBrowser();
  }
  const giveWay = () => ![client.player, ""].includes(knownPlayer()) && location.reload();
  addEventListener("storage", giveWay, { signal: AbortSignal.timeout(SETTLING_MILLISECONDS) });
  return client;
}

/** Connect as the player in the link, or else as the one of last time, if the server still knows them. */
export async function signIn() {
  const [handed, wantsToStay] = [fragment().get("token"), fragment().has("stay")];
  if (handed) history.replaceState(null, "", location.pathname + location.search);
  // A link that differs from the page's address only in its fragment loads nothing by itself.
  addEventListener("hashchange", () => fragment().get("token") && location.reload());
  // An application can hand its player over again, but a guest's token is the only key to their seats.
  const sparesGuest = Boolean(handed) && isGuest(knownPlayer()) && playerOf(handed ?? "") !== knownPlayer();
  if (sparesGuest) setTabApart();

  const client = await (handed ? connectAsFirstOf(identities(handed)) : connectAsThisBrowser());
  remember("token", client.token);
  return { client, sparesGuest, wantsToStay };
}

/** Make this tab's player the whole browser's. @param {Client} client */
export function stayAs(client) {
  rejoinOtherTabs();
  remember("token", client.token);
  remember("name", "");
}

/** The link that makes another device this player. @param {Client} client */
export const deviceLink = (client) => `${location.origin}${ROOT}#token=${client.token}&stay`;
