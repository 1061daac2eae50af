// Looking things up in a room's gear catalogue.

/** @import { Json, State } from "../astragal.js" */

/** @param {State} state @returns {Json[]} */
export const kindsOf = (state) => state.catalogue?.kinds ?? [];

/** @param {State} state @returns {Json[]} */
export const chargesOf = (state) => state.catalogue?.charges ?? [];

/** @param {Json} kind @param {number} level @returns {string} */
export const tierName = (kind, level) => kind.names[Math.min(level, kind.tiers) - 1] ?? kind.key;

/** The name of what a gear event is about. @param {State} state @param {Json} event */
export function gearName(state, { seat, kind: key, level, charge }) {
  const item = chargesOf(state).find((entry) => entry.key === charge)?.item;
  const kind = kindsOf(state).find((entry) => entry.key === key || (item && entry.item === item));
  return kind ? tierName(kind, level ?? state.gear?.[seat].levels[kind.key]) : (key ?? charge);
}
