import { button, html, withNames } from "../shell/dom.js";
import { roomPath } from "../shell/paths.js";
import { otherPeople } from "./controls.js";
import { attempt } from "./view.js";
import { listNames } from "./words.js";

/** @import { Room } from "../../astragal.js" */

/** What this member can do about a rematch, in a finished room. A tournament's match leads back instead. @param {Room} room */
export function rematchControl(room) {
  const { rematch, next, result, parent } = room.state.room;
  const looks = { class: "button primary", "data-key": "rematch" };
  if (parent) return html("a", { ...looks, href: roomPath(parent) }, "Back to the tournament");
  const onward = result?.how === "merged" ? "Go to that table" : "Go to the rematch";
  if (next) return html("a", { ...looks, href: roomPath(next) }, onward);
  if (room.seat === null || !room.state.game) return null;

  /** @param {string | false} words @param {HTMLElement} control */
  const offer = (words, control) =>
    html("div", { class: "rematch" }, words && html("small", {}, withNames(words)), control);
  if (rematch.includes(room.seat)) {
    const awaited = otherPeople(room).filter((seat) => !rematch.includes(seat));
    const withdraw = () => attempt(room, { type: "withdraw_rematch" });
    return offer(
      `Rematch: waiting for ${listNames(room, awaited)}`,
      button("Withdraw rematch", withdraw, { ...looks, class: "button" }),
    );
  }
  const ask = () => attempt(room, { type: "rematch", lapses: true });
  return offer(
    rematch.length > 0 && `${listNames(room, rematch)} offered a rematch`,
    button(rematch.length ? "Accept rematch" : "Rematch", ask, looks),
  );
}
