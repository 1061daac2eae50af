// The list of throws and what came of each.

import { html, panel } from "../shell/dom.js";
import { chip } from "./art.js";

/** @import { RoomEvent } from "../../astragal.js" */
/** @import { Child } from "../shell/dom.js" */

const MOST_LINES = 400;

export function moveLog() {
  const lines = html("ol", {
    class: "lines",
    tabindex: 0,
    "aria-label": "Moves",
    "data-empty": "No moves yet.",
  });
  const rolls = [0, 0];
  /** The throw behind each seat's last move, which stands if the move is taken back. */
  const played = [0, 0];
  const tag = (/** @type {string} */ word) => html("span", { class: `tag ${word}` }, word);

  /** @param {number} seat @param {Child[]} words */
  const ply = (seat, ...words) => html("li", {}, chip(seat), html("b", {}, rolls[seat]), ...words);

  /** @param {RoomEvent} event */
  function lineFor({ type, seat, ...event }) {
    if (type === "rolled") rolls[seat] = event.roll;
    if (type === "moved") {
      played[seat] = rolls[seat];
      const way = `${event.from === "hand" ? "start" : event.from} → ${event.to}`;
      return ply(
        seat,
        html("span", {}, way),
        event.captures && tag("capture"),
        event.rosette && tag("rosette"),
      );
    }
    if (type === "passed") return ply(seat, html("span", { class: "muted" }, "no move"));
    if (type === "took_back") {
      rolls[seat] = played[seat];
      return html("li", { class: "muted" }, "Move taken back");
    }
    return (
      type === "game_started" && event.number > 1 && html("li", { class: "muted" }, `Game ${event.number}`)
    );
  }

  /** @param {RoomEvent} event */
  function add(event) {
    const line = lineFor(event);
    if (!line) return;
    lines.prepend(line);
    if (lines.childElementCount > MOST_LINES) lines.lastElementChild?.remove();
  }

  /** @param {RoomEvent[]} events */
  function show(events) {
    lines.replaceChildren();
    events.forEach(add);
  }

  return { element: panel("Moves", "card log", lines), add, show };
}
