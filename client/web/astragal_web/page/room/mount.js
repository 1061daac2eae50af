// A room on the page, for one client: the wait for players, and then the game. There may be several at once.

import { genericView } from "../generic/view.js";
import { gameInfo } from "../shell/games.js";
import { closeDialogs } from "../shell/notices.js";
import { isTournament } from "../tournament/terms.js";
import { waitingView } from "./waiting.js";

/** @import { Client, Room } from "../../astragal.js" */
/** @import { View } from "./view.js" */

/** @typedef {(view: View) => HTMLElement} Drawing */

/**
 * Draw the room in `container` and keep it drawn, until `signal` aborts. It needs base.css, room.css and
 * generic.css, and for refusals an element `#toasts`.
 * @param {Element} container @param {Client} client @param {Room} room Joined with `history`.
 * @param {object} [how]
 * @param {AbortSignal} [how.signal]
 * @param {Record<string, Drawing>} [how.drawings] By game, what to show in place of the generic view.
 * @param {() => void} [how.beforeDrawing] Called whenever the room is drawn anew.
 */
export async function mountRoom(container, client, room, { signal, drawings = {}, beforeDrawing } = {}) {
  const game = { ...(await gameInfo(client, room.state.room.game)) };
  if (isTournament(game)) game.bot_levels = (await gameInfo(client, room.state.room.options.game)).bot_levels;
  if (signal?.aborted) return;
  let lifetime = new AbortController();
  let shown = "";
  const moment = () => {
    const { id, status } = room.state.room;
    return status === "waiting" ? `${id} waits` : `${id} ${room.seat} ${Boolean(room.state.game)}`;
  };

  function draw() {
    lifetime.abort();
    lifetime = new AbortController();
    shown = moment();
    beforeDrawing?.();
    const own = room.state.game && Object.hasOwn(drawings, game.name) ? drawings[game.name] : genericView;
    const drawing = room.state.room.status === "waiting" ? waitingView : own;
    container.replaceChildren(drawing({ client, room, game, signal: lifetime.signal }));
  }

  const stop = room.onUpdate(({ reset, events }) => {
    if (moment() !== shown || events.some(({ type }) => type === "finished")) closeDialogs();
    if (reset || moment() !== shown) draw();
  });
  signal?.addEventListener("abort", () => {
    stop();
    lifetime.abort();
  });
  draw();
}
