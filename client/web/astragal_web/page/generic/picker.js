// Choosing one of many actions part by part: a count and a face, or three cards of thirteen.

import { button, html, unseen } from "../shell/dom.js";
import { labelFor } from "../shell/wording.js";

/** @import { Action } from "../../astragal.js" */

/** @typedef {{id: string, row: string, field: string, value: unknown, alone: boolean}} Part `alone` in its row. */

/** @param {unknown[]} values */
const sorted = (values) => values.map((value) => JSON.stringify(value)).sort();

/** Whether a field's lists are sets, so that the order of choosing does not matter. @param {Action[]} actions @param {string} field */
function isUnordered(actions, field) {
  const lists = actions.map((action) => action[field]);
  if (!lists.every((list) => Array.isArray(list) && new Set(sorted(list)).size === list.length)) return false;
  const distinct = (/** @type {unknown[]} */ values) => new Set(sorted(values)).size;
  return distinct(lists.map(sorted)) === distinct(lists);
}

/** @param {string} field @param {any} value @param {boolean} unordered @returns {Part[]} */
function partsOf(field, value, unordered) {
  /** @param {string} row @param {unknown} value */
  const part = (row, value) => ({ id: JSON.stringify([row, value]), row, field, value, alone: !unordered });
  if (!Array.isArray(value)) return [part(field, value)];
  return value.map((entry, index) => part(unordered ? field : `${field} ${index + 1}`, entry));
}

/**
 * @param {Action[]} actions All of one type. @param {string[]} fields Those in which they differ.
 * @param {(value: unknown, key: string) => string} words @param {(action: Action) => unknown} play
 */
export function picker(actions, fields, words, play) {
  const sets = fields.filter((field) => isUnordered(actions, field));
  const offers = actions.map((action) => {
    const parts = fields.flatMap((field) => partsOf(field, action[field], sets.includes(field)));
    return { action, parts, ids: new Set(parts.map(({ id }) => id)) };
  });
  const parts = [...new Map(offers.flatMap(({ parts }) => parts).map((part) => [part.id, part])).values()];
  parts.sort((a, b) => (typeof a.value === "number" && typeof b.value === "number" ? a.value - b.value : 0));
  /** @type {Part[]} */
  let chosen = [];

  /** What would be chosen once this part is pressed. @param {Part} part */
  function after(part) {
    if (chosen.includes(part)) return chosen.filter((other) => other !== part);
    return [...chosen.filter((other) => !(part.alone && other.row === part.row)), part];
  }

  const matching = (/** @type {Part[]} */ some) =>
    offers.filter(({ ids }) => some.every(({ id }) => ids.has(id)));
  const whole = () => matching(chosen).find(({ ids }) => ids.size === chosen.length)?.action;

  /** @param {Part} part */
  function toggle(part) {
    chosen = after(part);
    draw();
  }

  const keys = parts.map((part) => {
    const label = [unseen(`${labelFor(part.row)} `), words(part.value, part.field)];
    return { part, key: button(label, () => toggle(part), { "data-repeats": true }) };
  });
  const submit = button(labelFor(actions[0].type), () => play(/** @type {Action} */ (whole())), {
    class: "primary",
  });

  function draw() {
    for (const { part, key } of keys) {
      key.ariaPressed = `${chosen.includes(part)}`;
      key.disabled = !matching(after(part)).length;
    }
    submit.disabled = !whole();
  }

  draw();
  const rows = [...new Set(offers.flatMap(({ parts }) => parts.map(({ row }) => row)))].map((row) =>
    html(
      "div",
      { class: "offers" },
      html("b", {}, labelFor(row)),
      keys.filter(({ part }) => part.row === row).map(({ key }) => key),
    ),
  );
  return html("div", { class: "picker stack" }, rows, submit);
}
