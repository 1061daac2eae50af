// Who this browser is, and the state of its connection.

import { AstragalError, connect } from "../astragal.js";
import { byId, field, fill, html } from "./dom.js";
import { recall, remember } from "./storage.js";

/** @import { Client, Status } from "../astragal.js" */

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

/** Connect as the player that this browser was last time, if the server still knows them. */
export async function openSession() {
  // An application with its own accounts hands its player over in the fragment, which no server log sees.
  const handed = new URLSearchParams(location.hash.slice(1)).get("token");
  if (handed) history.replaceState(null, "", location.pathname);
  const token = handed ?? (recall("token", "") || undefined);
  const name = recall("name", "") || undefined;
  const attempts = [{ token, name }, { token }, ...(handed ? [] : [{ name }, {}])];
  for (;;) {
    try {
      const client = await connect({ ...attempts.shift(), timeout: Infinity });
      remember("token", client.token);
      showStatus(client.status);
      client.onStatus(showStatus);
      return client;
    } catch (error) {
      if (error instanceof AstragalError && attempts.length) continue;
      showStatus("closed");
      throw error;
    }
  }
}

/** A field for a guest's name. `commit` makes it the name of the next seat taken. @param {Promise<Client>} session */
export function nameField(session) {
  const input = html("input", { maxlength: 32, placeholder: "Guest", autocomplete: "nickname" });
  input.value = recall("name", "");
  session.then(
    (client) => {
      input.placeholder = client.name;
      input.readOnly = !client.player.startsWith("guest:");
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
