// The choices for a new game of Ur, remembered from one visit to the next.

import { field, html } from "../shell/dom.js";
import { recall, remember } from "../shell/storage.js";
import { describeOptions } from "../room/words.js";

/** Each option's label, and its values by their labels. The first is the default. */
const MENUS = {
  rules: {
    label: "Rules",
    values: {
      "Finkel (classic)": "finkel",
      "Masters (long route)": "masters",
      "Short (3 pieces)": { pieces: 3 },
    },
  },
  first_to: { label: "Match", values: { "One game": 1, "First to 2": 2, "First to 3": 3, "First to 5": 5 } },
  clock: {
    label: "Clock",
    values: {
      // Left out, so that quickplay can give its own.
      None: undefined,
      "20 s a move": { per_move: 20 },
      "60 s a move": { per_move: 60 },
      "3 min + 2 s": { initial: 180, increment: 2 },
      "10 min + 5 s": { initial: 600, increment: 5 },
    },
  },
  gear: { label: "Gear", values: { Off: false, "Earn and shop": true } },
  listed: { label: "Who can find it", values: { "Only by link": false, "Anyone, in the lobby": true } },
};

export function urOptions() {
  const saved = recall("options", /** @type {Record<string, string>} */ ({}));
  const menus = Object.entries(MENUS).map(([option, { label, values }]) => {
    const choices = Object.keys(values).map((text) =>
      html("option", { selected: text === saved[option] }, text),
    );
    return { option, label, values: Object.values(values), select: html("select", { onchange }, choices) };
  });
  const chosen = () =>
    Object.fromEntries(menus.map((menu) => [menu.option, menu.values[menu.select.selectedIndex]]));
  const summary = html("small", {}, describeOptions("ur", chosen()));

  function onchange() {
    remember("options", Object.fromEntries(menus.map(({ option, select }) => [option, select.value])));
    summary.textContent = describeOptions("ur", chosen());
  }

  const element = html(
    "details",
    { class: "options" },
    html("summary", {}, "Options ", summary),
    html(
      "div",
      { class: "fields" },
      menus.map(({ label, select }) => field(label, select)),
    ),
  );
  return { element, chosen };
}
