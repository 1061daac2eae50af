// The player's unfinished rooms, kept current. Notices say when to look, and `my_rooms` what is so.

import { describeSeats, seatedNames } from "../room/words.js";

/** @import { Client, MyRoom } from "../../astragal.js" */

// A room may take 2 s to enter the list, and no notice tells of a move made on another device.
const [SETTLING_SECONDS, QUIET_SECONDS] = [2.5, 20];

/** @param {MyRoom} room */
export const isInvitation = ({ status, seats, seat }) => status === "waiting" && !seats[seat ?? 0];

/** At a scoreboard everyone may always act. @param {MyRoom} room */
export const isMyMove = ({ game, seat, turn }) => game !== "scoreboard" && turn.includes(seat ?? -1);

/** @param {MyRoom} room */
export const waitsForMe = (room) => isInvitation(room) || isMyMove(room);

/** @param {MyRoom} room */
export function describeOpponents({ game, seats, seat }) {
  // Whoever keeps a scoreboard has its first seat, whatever name is on that.
  if (game === "scoreboard") return describeSeats(seats);
  const others = seats.filter((taken, index) => taken && index !== seat);
  return others.length ? `vs ${seatedNames(others).join(", ")}` : "No opponent";
}

/** @param {Client} client */
async function readAll(client) {
  const all = [];
  let cursor;
  do {
    const page = await client.myRooms({ cursor });
    all.push(...page.rooms);
    cursor = page.cursor ?? undefined;
  } while (cursor);
  return all;
}

/** @type {Set<(rooms: MyRoom[]) => unknown>} */
const listeners = new Set();

/** @param {(rooms: MyRoom[]) => unknown} listener @param {AbortSignal} [signal] */
export function onMyRooms(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

/** @param {Client} client */
export function followMyRooms(client) {
  let [latest, timer] = [0, 0];

  async function read(again = QUIET_SECONDS) {
    const reading = ++latest;
    const rooms = await readAll(client).catch(() => null);
    if (reading !== latest) return;
    clearTimeout(timer);
    timer = setTimeout(readIfSeen, again * 1000);
    if (rooms) for (const listener of listeners) listener(rooms);
  }

  const readIfSeen = () => document.hidden || read();
  client.onNotice(() => read());
  client.onStatus((status) => status === "open" && read());
  document.addEventListener("visibilitychange", readIfSeen);
  read(SETTLING_SECONDS);
}
