/** @import { Client } from "../../astragal.js" */

/** Enter as a spectator; the server gives a seated player their seat back. @param {Client} client @param {string} where An id or a code. */
export function openRoom(client, where) {
  return client.join(where, { as: "spectator", history: true }).catch((error) => {
    // A private room cannot be watched, so opening its link takes a free seat.
    if (error.code === "forbidden") return client.join(where, { history: true });
    throw error;
  });
}
