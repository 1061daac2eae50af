// The choices for a new game of Ur, remembered from one visit to the next.

import { describeOptions } from "../room/options.js";
import { html } from "../shell/dom.js";
import { recall, remember } from "../shell/storage.js";
import { menuFields, ROOM_MENUS } from "./terms.js";

/** @import { Json } from "../../astragal.js" */

const QUICKPLAY_CLOCK = { per_move: 60 };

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
  clock: ROOM_MENUS.clock,
  gear: { label: "Gear", values: { Off: false, "Earn and shop": true, "Earn, shop and keep": "kept" } },
  listed: ROOM_MENUS.listed,
};

/** @param {Parameters<typeof menuFields>} how */
function urMenus(...how) {
  const menus = menuFields(...how);
  /** One menu sets two options. @returns {Json} */
  function read() {
    const chosen = menus.read();
    return chosen.gear === "kept" ? { ...chosen, gear: true, kept_gear: true } : chosen;
  }
  return { ...menus, read };
}

/** Ur's own options, without those of every room. */
export const urFields = () => urMenus({ rules: MENUS.rules, first_to: MENUS.first_to, gear: MENUS.gear });

/** @param {() => void} onChange */
export function urOptions(onChange) {
  const menus = urMenus(MENUS, recall("options", /** @type {Record<string, string>} */ ({})));
  const summary = html("small", {}, describeOptions("ur", menus.read()));

  function onchange() {
    remember("options", menus.labels());
    summary.textContent = describeOptions("ur", menus.read());
    onChange();
  }

  const element = html(
    "details",
    { class: "options", onchange },
    html("summary", {}, "Options ", summary),
    menus.element,
  );
  /** What the ladders allow of these: one game under Finkel's or Masters' rules, with a clock. */
  function rated() {
    const { rules, clock = QUICKPLAY_CLOCK } = menus.read();
    return { rules: rules === "masters" ? rules : "finkel", clock, rated: true };
  }

  return { element, chosen: menus.read, rated };
}
