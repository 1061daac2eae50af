// Who has kept the others waiting for a first move. The server does not say, so this errs on the late side.

import { otherPeople } from "./controls.js";
import { onUpdate } from "./view.js";
import { describeRoomEvent } from "./words.js";

/** @import { RoomEvent } from "../../astragal.js" */
/** @import { View } from "./view.js" */

const ABORT_AFTER_SECONDS = 30;

/** @param {View} view @returns {() => number[]} The seats for whose sake the game may now be aborted. */
export function watchAbsence(view) {
  const { client, room } = view;
  /** @type {Set<number>} */
  const moved = new Set();
  /** @type {Map<number, number>} */
  let dueSince = new Map();

  /** An action shows as its sender's entropy. It is the game's if the room has nothing to say of it. @param {RoomEvent[]} events */
  function noteMoves(events) {
    const isTheRooms = events.some((event) => event.type === "seated" || describeRoomEvent(room, event));
    for (const { type, seat } of events)
      if (type === "moved" || (type === "entropy" && !isTheRooms)) moved.add(seat);
  }

  function noteTurn() {
    const { turn, clock, room: info } = room.state;
    for (const seat of dueSince.keys()) if (!turn.includes(seat) && !info.paused) moved.add(seat);
    const since = (/** @type {number} */ seat) => (clock?.running.includes(seat) ? clock.at : client.now());
    dueSince = new Map(turn.map((seat) => [seat, dueSince.get(seat) ?? since(seat)]));
  }

  room.history.forEach(({ events }) => noteMoves(events));
  noteTurn();
  onUpdate(view, ({ events }) => {
    noteMoves(events);
    noteTurn();
  });
  const seesTheStart = room.history[0]?.seq === 1;
  return () => {
    const others = otherPeople(room);
    const hasNoTurns = dueSince.size === room.state.room.seats.length;
    if (!seesTheStart || (hasNoTurns && others.some((seat) => moved.has(seat)))) return [];
    const waited = (/** @type {number} */ seat) => client.now() - (dueSince.get(seat) ?? Infinity);
    return others.filter((seat) => !moved.has(seat) && waited(seat) > ABORT_AFTER_SECONDS);
  };
}
