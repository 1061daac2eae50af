// Who is here.

import { html } from "../shell/dom.js";
import { icon } from "../shell/icons.js";

/** @import { Room } from "../../astragal.js" */

/** @param {Room} room @param {number} seat */
export function onlineDot(room, seat) {
  const away = room.presence.online[seat] === false && !room.state.room.seats[seat]?.bot;
  const label = away ? "offline" : "online";
  return html("span", { class: `dot ${label}`, role: "img", "aria-label": label, title: label });
}

/** @param {Room} room */
export function watchers({ presence: { spectators } }) {
  return (
    spectators > 0 &&
    html("span", { class: "watchers" }, icon("eye"), spectators, html("span", {}, " watching"))
  );
}
