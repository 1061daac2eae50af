// What every part of a room's page is given, and how it keeps up and acts.

import { showRefusal } from "../shell/notices.js";

/** @import { Action, Client, Room, Update } from "../../astragal.js" */

/** @import { GameInfo } from "../shell/games.js" */

/** @typedef {{client: Client, room: Room, game: GameInfo, signal: AbortSignal}} View The signal aborts when the view is replaced. */

/** @param {View} view @param {(update: Update) => void} listener */
export function onUpdate({ room, signal }, listener) {
  signal.addEventListener("abort", room.onUpdate(listener));
}

/** Draw now, and again whenever the room or who is in it changes. @param {View} view @param {() => void} draw */
export function keepDrawn(view, draw) {
  onUpdate(view, draw);
  view.signal.addEventListener("abort", view.room.onPresence(draw));
  draw();
}

/** Draw now, and again as time passes. @param {View} view @param {() => void} draw */
export function keepTicking({ signal }, draw, milliseconds = 200) {
  const ticker = setInterval(draw, milliseconds);
  signal.addEventListener("abort", () => clearInterval(ticker));
  draw();
}

const MEANT_TO_REPEAT = ["step", "chat"];
/** @type {Set<string>} */
const unanswered = new Set();

/**
 * Act, and tell the player if it is refused. Pressing again while the answer is on its way does nothing.
 * @param {Room} room @param {Action} action
 */
export async function attempt(room, action) {
  const press = JSON.stringify([room.id, room.seat, action]);
  if (unanswered.has(press) && !MEANT_TO_REPEAT.includes(action.type)) return;
  unanswered.add(press);
  const update = await room.act(action).catch(showRefusal);
  unanswered.delete(press);
  return update;
}
