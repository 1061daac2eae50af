// A match's events in words, for the status line and for screen readers.

import { describeRoomEvent, who } from "../room/words.js";
import { counting } from "../shell/wording.js";
import { gearName } from "./catalogue.js";

/** @import { Room, RoomEvent } from "../../astragal.js" */
/** @import { Move, Scene } from "./scene.js" */

/** @param {Move} move */
export function describeMove({ from, to, captures, rosette }) {
  const way = `${from === "hand" ? "a new piece" : from} ${to === "home" ? "home" : `to ${to}`}`;
  return [way, captures && "capturing", rosette && "onto a rosette"].filter(Boolean).join(", ");
}

/** @param {Room} room @param {RoomEvent} event @param {Scene} scene The one after the event. @returns {string | undefined} */
export function describeEvent(room, event, scene) {
  const actor = who(room, event.seat);
  const roll = scene.throws[event.seat]?.roll;
  const gear = () => gearName(room.state, event);
  switch (event.type) {
    case "game_started":
      return `${event.number > 1 ? `Game ${event.number}. ` : ""}${who(room, event.first)} will start`;
    case "rolled":
      return `${actor} threw ${roll && !event.dice.some(Boolean) ? `a blank, worth ${roll}` : roll}`;
    case "passed":
      return roll ? `${actor} threw ${roll} but had no move` : `${actor} threw 0 and lost the turn`;
    case "moved":
      return `${actor} moved ${describeMove(/** @type {any} */ (event))}`;
    case "game_over":
      return event.winner === null
        ? `Game ${event.number} is drawn`
        : `${who(room, event.winner)} won game ${event.number}`;
    case "takeback_asked":
      return `${actor} asked to take a move back`;
    case "takeback_declined":
      return `${actor} declined the takeback`;
    case "took_back":
      return `${actor} took a move back`;
    case "started":
    case "finished":
      return undefined;
    case "earned":
      return `${actor} earned ${counting(event.money, "coin")} and ${event.rep} reputation`;
    case "gear_bought":
      return `${actor} bought: ${gear()}`;
    case "gear_ran":
      return `${actor} ${event.on ? "started" : "stopped"} using: ${gear()}`;
    case "gear_refilled":
      return `${actor} refilled: ${gear()}`;
    case "gear_ran_out":
      return `${actor} ran out of: ${gear()}`;
    default:
      return describeRoomEvent(room, event);
  }
}

/** The short version of a move, for those who can see the board. @param {Room} room @param {RoomEvent} move */
export function headline(room, { seat, to, captures, rosette }) {
  const actor = who(room, seat);
  if (captures) return `${actor} captured a piece${rosette ? " on a rosette" : ""}`;
  if (rosette) return `${actor} reached a rosette: another throw`;
  return to === "home" ? `${actor} brought a piece home` : undefined;
}

/** @param {Room} room @param {Scene} scene */
export function describePosition(room, { cells, hand, home }) {
  const sides = [0, 1].map((seat) => {
    const taken = Object.keys(cells).filter((cell) => cells[cell] === seat);
    return `${who(room, seat)}: ${hand[seat]} in hand, ${home[seat]} home, on the board ${taken.join(", ") || "none"}.`;
  });
  return sides.join(" ");
}
