// Looking things up in a room's gear catalogue.

/** @import { Json, State } from "../../astragal.js" */

/** @param {State} state @returns {Json[]} */
export const kindsOf = (state) => state.catalogue?.kinds ?? [];

/** The charge that a kind's item carries, or that its effect burns. @param {State} state @param {Json} kind @returns {Json | undefined} */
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

/** The name of what a gear event is about. @param {State} state @param {Json} event */
export function gearName(state, { seat, kind: key, level, charge }) {
  const kind = kindsOf(state).find((entry) =>
    charge ? chargeOf(state, entry)?.key === charge : entry.key === key,
  );
  return kind ? tierName(kind, level ?? state.gear?.[seat].levels[kind.key]) : (key ?? charge);
}
