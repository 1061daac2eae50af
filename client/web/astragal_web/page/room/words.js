// A room's seats, events and result, put into words.

import { duration, isolated } from "../shell/wording.js";

/** @import { Room, RoomEvent, Seat } from "../../astragal.js" */

const MOST_NAMES = 4;

/** @param {string[]} names */
const shortened = (names) =>
  names.length > MOST_NAMES
    ? [...names.slice(0, MOST_NAMES - 1), `${names.length - MOST_NAMES + 1} others`]
    : names;

/** @param {(Seat | null)[]} seats */
export const seatedNames = (seats) => shortened(seats.flatMap((seat) => (seat ? [isolated(seat.name)] : [])));

/** @param {(Seat | null)[]} seats */
export const describeSeats = (seats) =>
  seatedNames(seats).join(seats.length === 2 ? " vs " : ", ") || "An empty table";

/** @param {Room} room @param {number} seat */
export const nameOf = (room, seat) =>
  room.state.scores?.[seat]?.name ?? room.state.room.seats[seat]?.name ?? "Someone";

/** @param {Room} room @returns {(seat: number) => string | undefined} */
export const seatNames = (room) => (seat) =>
  room.state.room.seats[seat] ? isolated(nameOf(room, seat)) : undefined;

const ENGLISH_LIST = new Intl.ListFormat("en-GB");

/** @param {Room} room @param {number[]} seats */
export const listNames = (room, seats) =>
  ENGLISH_LIST.format(shortened(seats.map((seat) => isolated(nameOf(room, seat)))));

/** @param {Room} room @param {number} seat */
export const who = (room, seat) => (seat === room.seat ? "You" : isolated(nameOf(room, seat)));

/** @type {Record<string, string>} */
export const ENDINGS = {
  resigned: " by resignation",
  timeout: " on time",
  limit: " by forfeit",
  no_show: " by a no-show",
  adjudicated: " by adjudication",
  withdrawn: " by withdrawal",
};

/** @type {Record<string, string>} */
const WITHOUT_WINNERS = {
  closed: "The server’s operator closed this room",
  limit: "This room reached its limit of moves",
  no_show: "The game did not start in time",
  adjudicated: "The game was adjudicated, with no winner",
  draw: "A draw",
  overtime: "The round ran out of time: a draw",
  finished: "Final score",
  aborted: "The game was aborted",
  merged: "The players moved to another table",
};

/** Who won a finished room, and how. @param {Room} room */
export function describeResult(room) {
  const { winners, how } = room.state.room.result ?? { winners: [], how: "" };
  if (!winners.length) return WITHOUT_WINNERS[how] ?? "Nobody won";
  return `${listNames(room, winners)} won${ENDINGS[how] ?? ""}`;
}

/** The events that a room of any game has. @param {Room} room @param {RoomEvent} event @returns {string | undefined} */
export function describeRoomEvent(room, event) {
  const actor = who(room, event.seat);
  switch (event.type) {
    case "started":
      return "Play has started";
    case "finished":
      return describeResult(room);
    case "clock_extended":
      return `${actor} got extra time after an outage`;
    case "rematch_asked":
      return `${actor} offered a rematch`;
    case "rematch_withdrawn":
      return `${actor} withdrew the offer of a rematch`;
    case "time_given":
      return `${actor} got ${duration(event.seconds)} more`;
    case "pause_asked":
      return `${actor} asked for a pause`;
    case "resume_asked":
      return `${actor} asked to play on`;
    case "paused":
      return "The game is paused";
    case "resumed":
      return "The game goes on";
    case "handed_to_bot":
      return `A bot took over from ${isolated(nameOf(room, event.seat))}`;
    case "reclaimed":
      return `${actor} took the seat back`;
  }
}
