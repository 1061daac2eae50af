// The options that a room of any game has, as menus.

import { field, html, menu } from "../shell/dom.js";

/** @import { Json } from "../../astragal.js" */

/** @typedef {Record<string, {label: string, values: Json}>} Menus By option: its values by their labels, the default first. */

const DAY = 86_400;
const SHORTEST_WAIT = 15 * 60;

/** @type {Menus} */
export const ROOM_MENUS = {
  clock: {
    label: "Clock",
    values: {
      // Left out, so that quickplay can give its own.
      None: undefined,
      "20 s a move": { per_move: 20 },
      "60 s a move": { per_move: 60 },
      "3 min + 2 s": { initial: 180, increment: 2 },
      "10 min + 5 s": { initial: 600, increment: 5 },
      "1 day a move": { per_move: DAY },
      "3 days a move": { per_move: 3 * DAY },
    },
  },
  listed: { label: "Who can find it", values: { "Only by link": false, "Anyone, in the lobby": true } },
};

/** Clocks wait for the first move, so a room that has them also needs a time by which to start. @param {Json} options */
export function withDeadline(options) {
  if (!options.clock) return options;
  return { start_within: Math.max(SHORTEST_WAIT, options.clock.per_move ?? 0), ...options };
}

/** @param {Menus} menus @param {Record<string, string>} [saved] The labels to start with. */
export function menuFields(menus, saved = {}) {
  const selects = Object.entries(menus).map(([option, { label, values }]) => ({
    option,
    label,
    values,
    select: menu(Object.keys(values), saved[option]),
  }));
  return {
    element: html(
      "div",
      { class: "fields" },
      selects.map(({ label, select }) => field(label, select)),
    ),
    labels: () => Object.fromEntries(selects.map(({ option, select }) => [option, select.value])),
    /** @returns {Json} */
    read: () =>
      Object.fromEntries(selects.map(({ option, values, select }) => [option, values[select.value]])),
  };
}
