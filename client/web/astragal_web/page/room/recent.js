// The unfinished rooms in which this browser has a seat, so that closing a tab does not lose the link.

import { recall, remember } from "../shell/storage.js";

/** @import { Listing, Room } from "../../astragal.js" */

const MOST_KEPT = 4;

export function recentRooms() {
  return recall("rooms", /** @type {Listing[]} */ ([])).filter((room) => room?.seats && room.options);
}

/** @param {string} id */
export function forgetRoom(id) {
  remember(
    "rooms",
    recentRooms().filter((room) => room.id !== id),
  );
}

/** @param {Room} room */
export function noteRoom(room) {
  const { id, game, status, seats, options } = room.state.room;
  forgetRoom(id);
  if (room.seat === null || status === "finished") return;
  remember("rooms", [{ id, game, status, seats, options }, ...recentRooms()].slice(0, MOST_KEPT));
}
