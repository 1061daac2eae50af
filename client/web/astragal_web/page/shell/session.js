// The page's player: the state of their connection, and their name.

import { byId, field, fill, html } from "./dom.js";
import { isGuest, signIn, stayAs } from "./identity.js";
import { confirmThen, showRefusal, toast } from "./notices.js";
import { recall, remember } from "./storage.js";

/** @import { Client, Status } from "../../astragal.js" */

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

export async function openSession() {
  const { client, sparesGuest, wantsToStay } = await signIn().catch((refusal) => {
    showStatus("closed");
    throw refusal;
  });
  showStatus(client.status);
  client.onStatus(showStatus);
  if (sparesGuest && wantsToStay) {
    const warning =
      "This browser already has a guest, whose games it would lose. Cancel keeps both, each in its own tab.";
    confirmThen(`Be ${client.name} on this device?`, "Switch", () => stayAs(client), html("p", {}, warning));
  } else if (sparesGuest) {
    toast(`You are ${client.name} in this tab only. Your games as a guest open in a new tab.`);
  }
  return client;
}

/** What the server calls a guest who gives no name. @param {Client} client */
const plainName = (client) => `Guest ${client.player.slice(-4)}`;

/** A field for a guest's name. `commit` makes it the name of the next seat taken. @param {Promise<Client>} session */
export function nameField(session) {
  const input = html("input", { maxlength: 32, placeholder: "Guest", autocomplete: "nickname" });
  const typed = () => input.value.replace(/\s+/g, " ").trim();
  let isEdited = false;
  input.value = recall("name", "");
  input.oninput = () => {
    isEdited = true;
    // A link or a reload may take the page away before the server has heard.
    remember("name", typed() || input.placeholder);
  };
  input.onchange = () => commit().catch(showRefusal);
  /** @type {Promise<unknown>} */
  let latest = session.then(
    (client) => {
      input.placeholder = plainName(client);
      input.readOnly = !isGuest(client.player);
      if (input.readOnly || !isEdited) input.value = client.name === plainName(client) ? "" : client.name;
    },
    () => {},
  );

  async function rename() {
    const client = await session;
    const name = typed();
    if (input.readOnly || !isEdited) return;
    // To the server an empty name is one not given, which would keep the old.
    if ((name || plainName(client)) !== client.name) await client.rename(name || plainName(client));
    remember("name", name);
    remember("token", client.token);
  }

  const commit = () => (latest = latest.then(rename, rename));
  return { element: field("Your name", input), commit };
}
