// Looking things up in a room's gear catalogue.

import { counting } from "../shell/wording.js";

/** @import { Json, State } from "../../astragal.js" */

/** @typedef {Pick<State, "catalogue" | "gear">} Stocked A room's state, or a catalogue alone. */

/** @param {Stocked} state @returns {Json[]} */
export const kindsOf = (state) => state.catalogue?.kinds ?? [];

/** The charge that a kind's item carries, or that its effect burns. @param {Stocked} state @param {Json} kind @returns {Json | undefined} */
export function chargeOf({ catalogue }, kind) {
  const burnt = catalogue?.extras?.effects?.find(
    (/** @type {Json} */ effect) => effect.kind === kind.key && effect.charge,
  )?.charge;
  return catalogue?.charges.find(
    (/** @type {Json} */ { key, item }) => key === burnt || (item && item === kind.item),
  );
}

/** @param {Json} kind @param {number} level @returns {string} */
export const tierName = (kind, level) => kind.names[Math.min(level, kind.tiers) - 1] ?? kind.key;

/** The name of what a gear event is about. @param {Stocked} state @param {Json} event */
export function gearName(state, { seat, kind: key, level, charge }) {
  const kind = kindsOf(state).find((entry) =>
    charge ? chargeOf(state, entry)?.key === charge : entry.key === key,
  );
  return kind ? tierName(kind, level ?? state.gear?.[seat].levels[kind.key]) : (key ?? charge);
}

/** A table by level repeats its last entry. @param {number[] | undefined} table @param {number} level @param {number} otherwise */
const atLevel = (table, level, otherwise) => table?.[Math.min(level, table.length - 1)] ?? otherwise;

/** @param {Stocked} state @param {Json} levels By kind. @param {string} key */
function valueOf({ catalogue }, levels, key) {
  const value = catalogue?.values.find((/** @type {Json} */ entry) => entry.key === key);
  return atLevel(value.at, levels[value.gear], 0);
}

/** @param {Stocked} state @returns {Json[]} */
const effectsOf = (state) => state.catalogue?.extras?.effects ?? [];

/** @param {Stocked} state @param {Json} levels @param {Json} effect */
function strength(state, levels, { kind, value }) {
  if (value) return valueOf(state, levels, value);
  return atLevel(kindsOf(state).find(({ key }) => key === kind)?.mult, levels[kind], 1);
}

/** How many turns these units of a charge last. @param {Stocked} state @param {Json} levels @param {Json} charge @param {number} units */
export function turnsOf(state, levels, charge, units) {
  return units && Math.ceil(units / (charge.rate ? valueOf(state, levels, charge.rate) : charge.per_hour));
}

/** @param {Stocked} state @param {Json} kit @param {number} amount @param {(effect: Json) => boolean} applies */
function multiplied(state, { levels, charges }, amount, applies) {
  const isActive = (/** @type {Json} */ { kind, charge }) =>
    levels[kind] > 0 && (!charge || charges[charge].running);
  const factor = effectsOf(state)
    .filter((effect) => applies(effect) && isActive(effect))
    .reduce((product, effect) => product * strength(state, levels, effect), 1);
  // The server multiplies in decimal, where 100 times 1.15 is 115.
  return Math.floor(Number((amount * factor).toPrecision(12)));
}

/** The coins that a deed would bring this kit, if its purse had room. @param {Stocked} state @param {Json} kit @param {string} deed */
export function pay(state, kit, deed) {
  const wage = state.catalogue?.extras?.earnings?.[deed]?.money ?? 0;
  return multiplied(
    state,
    kit,
    wage,
    ({ does, on }) => does === "earnings" && (!on?.length || on.includes(deed)),
  );
}

/** @param {Stocked} state @param {Json} kit */
export const purseLimit = (state, kit) =>
  multiplied(state, kit, state.catalogue?.extras?.purse ?? 0, ({ does }) => does === "purse");

/** What a kind does at a level, in figures. @param {Stocked} state @param {Json} kit @param {Json} kind @param {number} level */
export function describeTier(state, kit, kind, level) {
  const levels = { ...kit.levels, [kind.key]: level };
  const effects = effectsOf(state).filter((effect) => effect.kind === kind.key);
  const phrases = effects.map((effect) => {
    const number = strength(state, levels, effect);
    if (effect.does === "earnings") return `${effect.on?.join(" and ") || "all"} earnings ×${number}`;
    if (effect.does === "purse") return `purse ×${number}`;
    return effect.does === "blank_roll" ? `a throw of 0 is worth ${number}` : "your pieces are safe";
  });
  const charge = chargeOf(state, kind);
  const turns = charge ? turnsOf(state, levels, charge, charge.full) : Infinity;
  return [...phrases, ...(turns < Infinity ? [`lasts ${counting(turns, "turn")}`] : [])].join(", ");
}
