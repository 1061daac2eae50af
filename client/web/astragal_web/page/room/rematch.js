import { button, html } from "../shell/dom.js";
import { roomPath } from "../shell/paths.js";
import { attempt } from "./view.js";

/** @import { Room } from "../../astragal.js" */

/** What this member can do about a rematch, in a finished room. @param {Room} room */
export function rematchControl(room) {
  const { rematch, next } = room.state.room;
  const looks = { class: "button primary", "data-key": "rematch" };
  if (next) return html("a", { ...looks, href: roomPath(next) }, "Go to the rematch");
  if (room.seat === null) return null;
  if (rematch.includes(room.seat))
    return button("Rematch offered…", () => {}, { ...looks, "aria-disabled": true });
  return button(
    rematch.length ? "Accept rematch" : "Rematch",
    () => attempt(room, { type: "rematch", lapses: true }),
    looks,
  );
}
