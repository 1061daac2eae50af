// What has happened, newest first.

import { onUpdate } from "../room/view.js";
import { describeRoomEvent, nameOf, seatNames } from "../room/words.js";
import { html, panel } from "../shell/dom.js";
import { isolated, labelFor, spaced } from "../shell/wording.js";
import { inWords } from "./readable.js";

/** @import { Room, RoomEvent } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

const MOST_LINES = 200;
const SHOWN_ELSEWHERE = ["chat", "entropy", "seated", "unseated", "victory", "defeat"];

/** @param {Room} room @param {RoomEvent} event */
function describe(room, event) {
  const { type, seat, ...fields } = event;
  const hasActor = Number.isInteger(seat);
  const detail = inWords(hasActor || seat === undefined ? fields : { seat, ...fields }, seatNames(room));
  const deed = hasActor ? `${isolated(nameOf(room, seat))} · ${spaced(type)}` : labelFor(type);
  return describeRoomEvent(room, event) ?? (detail ? `${deed}: ${detail}` : deed);
}

/** The room's events so far, and a way to add more. @param {Room} room */
export function eventLog(room) {
  const lines = html("div", {
    class: "lines",
    role: "log",
    "aria-label": "Events",
    tabindex: 0,
    "data-empty": "Nothing yet.",
  });

  /** @param {RoomEvent[]} events */
  function add(events) {
    for (const event of events.filter(({ type }) => !SHOWN_ELSEWHERE.includes(type)).slice(-MOST_LINES)) {
      lines.prepend(html("p", {}, describe(room, event)));
      if (lines.childElementCount > MOST_LINES) lines.lastElementChild?.remove();
    }
  }

  add(room.history.flatMap(({ events }) => events));
  return { element: panel("Events", "card events", lines), add };
}

/** @param {View} view */
export function eventsPanel(view) {
  const { element, add } = eventLog(view.room);
  onUpdate(view, ({ events }) => add(events));
  return element;
}
