// Keys a number in and sends it as one value: in darts as a `visit`, which counts, busts or is undone whole.

import { attempt } from "../room/view.js";
import { nameOf } from "../room/words.js";
import { button, fill, html, isSpokenFor, named } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { toast } from "../shell/notices.js";

/** @import { Action } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

const MOST_DIGITS = 6;
const BEST_VISIT = 180;

/** @param {View} view @param {() => number} selected The seat to score for. */
export function keypad({ room, signal }, selected) {
  const { preset, step_method, default_step } = room.state.room.options;
  const isDarts = preset === "darts_301";
  const [usual, opposite] = step_method === "dec" ? ["subtract", "add"] : ["add", "subtract"];
  const sign = (/** @type {string} */ type) => (type === "add" ? "+" : "−");
  const readout = html("output", { class: "readout" });
  let digits = "";
  let sending = false;
  // Whoever tabs from key to key presses them with Enter, so it only sends a number that was typed.
  let wasTyped = false;

  /** @param {string} typed */
  function type(typed) {
    wasTyped = false;
    digits = typed.replace(/^0+(?=\d)/, "").slice(0, MOST_DIGITS);
    draw();
  }

  /** @param {string} change */
  async function enter(change) {
    if (!digits || sending) return;
    const [typed, value] = [digits, Number(digits)];
    type("");
    if (isDarts && value > BEST_VISIT) return toast(`Three darts score ${BEST_VISIT} at most.`);
    sending = true;
    draw();
    const accepted = await send({ type: isDarts ? "visit" : change, values: [value] });
    sending = false;
    if (!accepted) digits ||= typed;
    draw();
  }

  /** @param {Action} action */
  const send = (action) => attempt(room, { ...action, seat: selected() });

  function draw() {
    element.hidden = Boolean(room.state.room.result ?? room.state.game.decision);
    const entry = digits
      ? html("b", {}, digits)
      : html("span", { class: "muted" }, sending ? "Sending…" : isDarts ? "Visit total" : "Points");
    fill(readout, named(nameOf(room, selected())), " ", entry);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (isSpokenFor(event) || element.hidden) return;
    if (/^\d$/.test(event.key)) type(digits + event.key);
    else if (event.key === "Backspace") type(digits.slice(0, -1));
    else if (event.key === "Enter" && digits && wasTyped) enter(usual);
    else return;
    wasTyped = true;
    event.preventDefault();
  }

  const digit = (/** @type {string} */ key) =>
    button(key, () => type(digits + key), { "data-repeats": true });
  const step = () => send({ type: "step" });
  const element = html(
    "div",
    { class: "keypad", role: "group", "aria-label": "Keypad" },
    readout,
    [..."123456789"].map(digit),
    button(icon("erase"), () => type(digits.slice(0, -1)), { "aria-label": "Erase", "data-repeats": true }),
    digit("0"),
    button("Enter", () => enter(usual), { class: "primary word" }),
    !isDarts && [
      button(opposite === "add" ? "Add" : "Subtract", () => enter(opposite), { class: "word" }),
      button(`${sign(usual)}${default_step}`, step, { class: "wide", "data-repeats": true }),
    ],
  );
  addEventListener("keydown", onKey, { signal });
  return { element, draw };
}
