// Who this browser is, and the state of its connection.

import { AstragalError, connect } from "../../astragal.js";
import { byId, field, fill, html } from "./dom.js";
import { toast } from "./notices.js";
import { ROOT } from "./paths.js";
import { recall, rejoinOtherTabs, remember, setTabApart } from "./storage.js";

/** @import { Client, Options, Status } from "../../astragal.js" */

const STATUS_WORDS = {
  connecting: "Connecting…",
  open: "Online",
  reconnecting: "Reconnecting…",
  closed: "Offline",
};

/** @param {Status} status */
function showStatus(status) {
  byId("connection").dataset.status = status;
  fill(byId("connection"), html("span", {}, STATUS_WORDS[status]));
}

/** An application with its own accounts hands its player over in the fragment, which no server log sees. */
const handedToken = () => new URLSearchParams(location.hash.slice(1)).get("token");

const isGuest = (/** @type {string} */ player) => player.startsWith("guest:");

/** Whose a token claims to be. @param {string} token */
function playerOf(token) {
  try {
    return String(JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).sub);
  } catch {
    return "";
  }
}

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
      if (!(error instanceof AstragalError)) break;
    }
  }
  showStatus("closed");
  throw refusal;
}

/** Connect as the player in the link, or else as the one of last time, if the server still knows them. */
export async function openSession() {
  const handed = handedToken();
  if (handed) history.replaceState(null, "", location.pathname);
  // A link that differs from the page's address only in its fragment loads nothing by itself.
  addEventListener("hashchange", () => handedToken() && location.reload());
  // An application can hand its player over again, but a guest's token is the only key to their seats.
  const known = playerOf(recall("token", ""));
  const sparesGuest = handed && isGuest(known) && playerOf(handed) !== known;
  if (sparesGuest) setTabApart();

  const client = await connectAsFirstOf(identities(handed));
  remember("token", client.token);
  showStatus(client.status);
  client.onStatus(showStatus);
  if (sparesGuest) toast(`You are ${client.name} in this tab only. Your games as a guest open in a new tab.`);
  return client;
}

/** A field for a guest's name. `commit` makes it the name of the next seat taken. @param {Promise<Client>} session */
export function nameField(session) {
  const input = html("input", { maxlength: 32, placeholder: "Guest", autocomplete: "nickname" });
  input.value = recall("name", "");
  session.then(
    (client) => {
      input.placeholder = client.name;
      input.readOnly = !isGuest(client.player);
      if (input.readOnly) input.value = client.name;
    },
    () => {},
  );
  async function commit() {
    const client = await session;
    const name = input.value.replace(/\s+/g, " ").trim();
    if (!name || input.readOnly) return;
    if (name !== client.name) await client.rename(name);
    remember("name", name);
    remember("token", client.token);
  }
  return { element: field("Your name", input), commit };
}
