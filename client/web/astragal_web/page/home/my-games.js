// The player's unfinished games, with those that wait for them first.

import { notifyButton } from "../shell/alerts.js";
import { button, fill, html, panel } from "../shell/dom.js";
import { describeOpponents, isInvitation, isMyMove, onMyRooms, waitsForMe } from "../shell/my-rooms.js";
import { ago, labelFor, roughly } from "../shell/wording.js";
import { roomList, roomRow } from "./rows.js";

/** @import { Client, MyRoom } from "../../astragal.js" */

const SHOWN_AT_FIRST = 5;

/** When the player's clock runs out, if it is running. @param {MyRoom} room */
const deadline = ({ clock, seat }) =>
  seat !== null && clock?.running.includes(seat) ? clock.at + clock.left[seat] : Infinity;

/** A seat may be kept for minutes only. @param {MyRoom} room */
const priority = (room) => (isInvitation(room) ? 2 : Number(isMyMove(room)));

/** @param {MyRoom} one @param {MyRoom} other */
const byUrgency = (one, other) =>
  priority(other) - priority(one) || deadline(one) - deadline(other) || other.at - one.at;

/** @param {MyRoom} room */
function state(room) {
  if (isInvitation(room)) return "Your match is ready";
  if (isMyMove(room)) return "Your move";
  if (room.status === "waiting") return "Waiting for players";
  return room.turn.length && room.game !== "scoreboard" ? "Their move" : "In progress";
}

/** @param {MyRoom} room @param {number} now */
function row(room, now) {
  const left = deadline(room) - now;
  const details = [
    html("b", {}, state(room)),
    labelFor(room.game),
    left < Infinity ? `${roughly(left)} left` : ago(now - room.at),
  ];
  const verb = isInvitation(room) ? "Play" : "Resume";
  return roomRow(room.id, describeOpponents(room), details, verb, { class: waitsForMe(room) ? "due" : null });
}

/** @param {Promise<Client>} session @param {AbortSignal} signal */
export function myGames(session, signal) {
  const list = html("div");
  const more = button("", showAll, { class: "quiet small link" });
  const notify = notifyButton({ class: "quiet small link" });
  const element = panel("Your games", "card my-games", list, html("div", { class: "row" }, more, notify));
  /** @type {MyRoom[]} */
  let rooms = [];
  let most = SHOWN_AT_FIRST;

  async function draw() {
    const now = (await session).now();
    const shown = rooms.filter((room, index) => index < most || waitsForMe(room));
    fill(list, roomList(shown.map((room) => row(room, now))));
    fill(more, `Show all ${rooms.length}`);
    more.hidden = shown.length === rooms.length;
    element.hidden = !rooms.length;
  }

  async function showAll() {
    const first = list.querySelectorAll("a").length;
    most = Infinity;
    await draw();
    list.querySelectorAll("a")[first]?.focus();
  }

  element.hidden = true;
  onMyRooms((latest) => {
    rooms = [...latest].sort(byUrgency);
    draw();
  }, signal);
  return element;
}
