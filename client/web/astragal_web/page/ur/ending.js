// The end of a match: the banner, and this browser's own check of the dice.

import { rematchControl } from "../room/rematch.js";
import { describeResult } from "../room/words.js";
import { button, html, withNames } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { ROOT } from "../shell/paths.js";

/** @import { Room } from "../../astragal.js" */
/** @import { Part } from "../shell/dom.js" */

/** @typedef {{kind: "checking" | "verified" | "wrong" | "unknown", text: string}} Verdict */

/** @type {Verdict} */
export const CHECKING = { kind: "checking", text: "Checking the dice…" };

/** @param {Room} room @returns {Promise<Verdict>} */
export function judgeDice(room) {
  return room.checkDice().then(
    () => ({ kind: "verified", text: "Dice verified" }),
    ({ code, message }) =>
      code === "bad_dice"
        ? { kind: "wrong", text: `The dice failed the check: ${message}` }
        : { kind: "unknown", text: `Dice not checked: ${message}` },
  );
}

/** @param {Verdict} verdict */
export function diceBadge({ kind, text }) {
  const title =
    kind === "verified"
      ? "This browser recomputed every throw from the seed that the server committed to before play."
      : null;
  return html(
    "p",
    { class: `verdict ${kind}`, title },
    kind !== "checking" && icon(kind === "verified" ? "check" : "warning"),
    text,
  );
}

/** @param {Room} room */
export function outcome(room) {
  const winners = room.state.room.result?.winners ?? [];
  if (room.seat === null || !winners.length) return "Game over";
  return winners.includes(room.seat) ? "Victory" : "Defeat";
}

/** @param {Room} room @param {Part[]} badges @param {() => void} startReplay */
export function banner(room, badges, startReplay) {
  const { scores = [], room: info } = room.state;
  const tally = scores.map(({ score }) => score).sort((a, b) => b - a);
  const wasPlayedOut = info.options.first_to > 1 && tally[0] === info.options.first_to;
  return html(
    "div",
    { class: outcome(room) === "Victory" ? "card banner won" : "card banner" },
    html("img", { src: `${ROOT}web/icon.svg`, alt: "", width: 56, height: 56 }),
    html("h2", { tabindex: -1 }, outcome(room)),
    html("p", {}, withNames(describeResult(room)), wasPlayedOut && ` ${tally.join("–")}`),
    badges,
    html("div", { class: "row" }, rematchControl(room), button("Replay", startReplay)),
    !info.parent && html("a", { href: ROOT }, "New game"),
  );
}
