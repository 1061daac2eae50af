// What the players of any game can do to their room. Each control shows only while it applies.

import { notifyButton } from "../shell/alerts.js";
import { button, fill, html } from "../shell/dom.js";
import { hasRoomAction } from "../shell/games.js";
import { icon } from "../shell/icons.js";
import { confirmThen } from "../shell/notices.js";
import { roomPath } from "../shell/paths.js";
import { duration, isolated } from "../shell/wording.js";
import { watchers } from "./presence.js";
import { shareButton } from "./share.js";
import { attempt, keepDrawn } from "./view.js";
import { nameOf } from "./words.js";

/** @import { Json, Room } from "../../astragal.js" */
/** @import { Part } from "../shell/dom.js" */
/** @import { View } from "./view.js" */

const HOUR = 3600;

/** Whether this client plays its own seat in a game that is on. @param {Room} room */
const isPlaying = ({ seat, state: { room, scores } }) =>
  seat !== null && room.status === "playing" && !room.seats[seat]?.bot && !scores?.[seat].has_lost;

/** Whether this player may change the terms of play with that action. @param {View} view @param {string} type */
export function mayAsk({ room, game }, type) {
  const { arranged } = /** @type {Json} */ (room.state.room);
  return isPlaying(room) && !arranged && hasRoomAction(game, type);
}

/** The seats of the other people. @param {Room} room */
export function otherPeople({ seat, state: { room } }) {
  const self = room.seats[seat ?? -1]?.player;
  return room.seats.flatMap((taken, other) => (taken && !taken.bot && taken.player !== self ? [other] : []));
}

/** @param {Room} room */
export function resignButton(room) {
  const resign = () => confirmThen("Resign this match?", "Resign", () => attempt(room, { type: "resign" }));
  return isPlaying(room) && button([icon("flag"), "Resign"], resign);
}

/** Once somebody has asked, the prompts take over. @param {View} view */
function pauseButton(view) {
  const { paused, asking } = view.room.state.room;
  const applies = mayAsk(view, "pause") && !view.game.timers && !paused && !asking.length;
  return applies && button([icon("pause"), "Pause"], () => attempt(view.room, { type: "pause" }));
}

/** @param {View} view */
function timeButtons(view) {
  const { room } = view;
  const { clock } = room.state.room.options;
  // A scoreboard has no turns, so its clocks never run.
  if (!room.state.clock || !mayAsk(view, "give_time") || view.game.name === "scoreboard") return [];
  const seconds = (clock.per_move ?? clock.initial) > 6 * HOUR ? HOUR : 30;
  const others = otherPeople(room);
  return others.map((seat) => {
    const whom = others.length > 1 ? `${isolated(nameOf(room, seat))} ` : "";
    const give = () => attempt(room, { type: "give_time", seat, seconds });
    return button(html("span", {}, `Give ${whom}${duration(seconds)}`), give, { "data-key": `time ${seat}` });
  });
}

/** From a match that is not over. @param {Room} room */
export function tournamentLink({ state }) {
  const { parent, result } = state.room;
  return parent && !result && html("a", { class: "button", href: roomPath(parent) }, "Tournament");
}

/**
 * A room's row of buttons. Where it is `compact` (see room.css), the rarer ones wait behind "More".
 * @param {View} view @param {() => Part[]} own The game's, which come first. @param {{opener: HTMLElement} | null} chat
 */
export function toolbar(view, own, chat) {
  const { room } = view;
  const [usual, crowd, rarer] = [html("span"), html("span"), html("span", { class: "rarer" })];
  const more = button(icon("more"), () => (more.ariaExpanded = `${more.ariaExpanded !== "true"}`), {
    class: "square more",
    "aria-label": "More",
    "aria-expanded": false,
  });
  const notify = notifyButton();

  function draw() {
    fill(usual, own());
    fill(crowd, watchers(room));
    fill(
      rarer,
      pauseButton(view),
      timeButtons(view),
      isPlaying(room) && otherPeople(room).length > 0 && notify,
      tournamentLink(room),
      shareButton(room),
    );
  }

  keepDrawn(view, draw);
  return { element: html("div", { class: "row actions" }, usual, crowd, chat?.opener, more, rarer), draw };
}
