// What a room has to say just now, each with the button that answers it.

import { button, fill, html, named, withNames } from "../shell/dom.js";
import { hasRoomAction } from "../shell/games.js";
import { recall, remember } from "../shell/storage.js";
import { watchAbsence } from "./absence.js";
import { mayAsk, otherPeople } from "./controls.js";
import { attempt, keepDrawn, keepTicking } from "./view.js";
import { listNames } from "./words.js";

/** @import { Room, RoomEvent } from "../../astragal.js" */
/** @import { Child } from "../shell/dom.js" */
/** @import { View } from "./view.js" */

const DISMISSALS_KEPT = 50;

/** @param {Child} words @param {Child} [answer] */
const prompt = (words, answer) => html("div", { class: "prompt" }, html("p", {}, withNames(words)), answer);

/** @param {Room} room @param {string} label @param {string} type */
const answer = (room, label, type) =>
  button(label, () => attempt(room, { type }), { class: "small primary" });

/** @param {View} view */
function pausePrompt(view) {
  const { room } = view;
  const { paused, asking, status } = room.state.room;
  if (status !== "playing" || !(paused || asking.length)) return null;
  const [type, label] = paused ? ["resume", "Resume"] : ["pause", "Pause"];
  if (room.seat !== null && asking.includes(room.seat)) {
    const awaited = otherPeople(room).filter((seat) => !asking.includes(seat));
    return prompt(`Waiting for ${listNames(room, awaited)} to ${type} too`);
  }
  const words = asking.length ? `${listNames(room, asking)} asked to ${type}` : "The game is paused";
  return prompt(words, mayAsk(view, type) && answer(room, label, type));
}

/** @param {View} view */
function standInPrompt({ room, game }) {
  const { seats, status } = room.state.room;
  const applies = status === "playing" && seats[room.seat ?? -1]?.bot && hasRoomAction(game, "reclaim");
  return applies && prompt("A bot is playing for you", answer(room, "Reclaim my seat", "reclaim"));
}

/** @param {RoomEvent} event A backend's has no seat, unlike what a game may call so. */
const isAnnouncement = ({ type, text, seat }) => type === "announced" && text && seat === undefined;

/** The latest, unless it has been dismissed on this browser. @param {Room} room @param {() => void} redraw */
function announcements(room, redraw) {
  let dismissed = recall("dismissed", /** @type {string[]} */ ([]));
  return () => {
    const latest = room.history.findLast(({ events }) => events.some(isAnnouncement));
    const [id, text] = [`${room.id} ${latest?.seq}`, latest?.events.find(isAnnouncement)?.text];
    if (!text || dismissed.includes(id)) return null;
    const dismiss = () => {
      dismissed = [...dismissed, id].slice(-DISMISSALS_KEPT);
      remember("dismissed", dismissed);
      redraw();
    };
    return prompt(
      html("span", { class: "announcement", tabindex: 0 }, html("b", {}, "Announcement: "), named(text)),
      button("OK", dismiss, { class: "small", "data-key": id }),
    );
  };
}

/** @param {View} view */
export function prompts(view) {
  const { room } = view;
  const element = html("div", { class: "prompts", role: "status" });
  const [absentees, announcement] = [watchAbsence(view), announcements(room, draw)];

  function draw() {
    const absent = mayAsk(view, "abort") ? absentees() : [];
    fill(
      element,
      announcement(),
      standInPrompt(view),
      pausePrompt(view),
      absent.length > 0 &&
        prompt(`No move yet from ${listNames(room, absent)}`, answer(room, "Abort", "abort")),
    );
  }

  keepDrawn(view, draw);
  keepTicking(view, draw, 1000);
  return element;
}
