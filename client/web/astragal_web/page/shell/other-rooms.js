// Calling a player to a room that is not on the screen: an alert, and a count on the way to the start page.

import { alertPlayer } from "./alerts.js";
import { byId, fill, unseen } from "./dom.js";
import { describeOpponents, onMyRooms, waitsForMe } from "./my-rooms.js";
import { announce } from "./notices.js";
import { roomInAddress } from "./paths.js";
import { labelFor } from "./wording.js";

/** @import { Client, Notice } from "../../astragal.js" */

/** @type {Partial<Record<Notice["kind"], string>>} */
const CALLS = { invited: "Your match is ready", started: "Your game has started", turn: "Your move" };

/** @param {Client} client */
export function callToOtherRooms(client) {
  /** What each room has to say, until the list has the names. @type {Map<string, string | undefined>} */
  const calls = new Map();
  client.onNotice(({ kind, room, game }) => game !== "scoreboard" && calls.set(room, CALLS[kind]));

  onMyRooms((rooms) => {
    const others = rooms.filter(({ id }) => id !== roomInAddress());
    for (const room of others) {
      const [call, where] = [calls.get(room.id), `${labelFor(room.game)} · ${describeOpponents(room)}`];
      if (!call) continue;
      alertPlayer(call, where, room.id);
      announce(`${call}: ${where}`);
    }
    calls.clear();
    const count = others.filter(waitsForMe).length;
    fill(byId("due"), count > 0 && [count, unseen(" waiting for you")]);
  });
}
