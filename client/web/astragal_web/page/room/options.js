// A room's options, put into words.

import { inWords } from "../generic/readable.js";
import { ownOptions } from "../shell/games.js";
import { counting, duration, labelFor, spaced } from "../shell/wording.js";
import { SYSTEMS } from "../tournament/terms.js";

/** @import { Json } from "../../astragal.js" */
/** @import { GameInfo } from "../shell/games.js" */

/** @param {Json} clock */
function describeClock({ per_move, initial, increment }) {
  if (per_move) return `${duration(per_move)} a move`;
  return duration(initial) + (increment ? ` + ${duration(increment)}` : "");
}

/** @type {Record<string, Json>} */
const UR_PRESETS = {
  finkel: { route: "short", dice: 4, zero_rolls: 0, safe_rosettes: true, pieces: 7 },
  masters: { route: "long", dice: 3, zero_rolls: 4, safe_rosettes: false, pieces: 7 },
};

/** The five fields of an Ur rule set, however it is spelt. @param {Json} options @returns {Json} */
export const urRules = ({ rules = "finkel" }) => UR_PRESETS[rules] ?? { ...UR_PRESETS.finkel, ...rules };

/** @param {Json} options */
function describeUr(options) {
  const { pieces, ...rules } = urRules(options);
  const isLike = (/** @type {string} */ preset) =>
    Object.keys(rules).every((key) => rules[key] === UR_PRESETS[preset][key]);
  return [
    isLike("finkel") ? "Finkel rules" : isLike("masters") ? "Masters rules" : "House rules",
    pieces < 7 && counting(pieces, "piece"),
    options.first_to > 1 && `first to ${options.first_to}`,
    options.gear && !options.kept_gear && "gear",
  ];
}

/** @param {Json} options */
function describeScoreboard({ preset, default_score, victory }) {
  if (preset === "darts_301") return [`Darts ${default_score ?? 301}`];
  return [victory?.op === ">=" ? `First to ${victory.value}` : "Scoreboard"];
}

/** Its name, and those of its own options that are short to say. @param {string} game @param {Json} options @param {GameInfo} [info] */
function describeOther(game, options, info) {
  const own = Object.keys(info ? ownOptions(info).properties : {}).map((name) => {
    const value = options[name];
    if (typeof value === "boolean") return value && spaced(name);
    return ["number", "string"].includes(typeof value) && inWords({ [name]: value });
  });
  return [labelFor(game), ...own.filter((words) => words && words.length < 30)];
}

/** @param {string} game @param {Json} options @param {GameInfo} [info] */
function describeGame(game, options, info) {
  if (game === "ur") return describeUr(options);
  if (game === "scoreboard") return describeScoreboard(options);
  if (game !== "tournament" || !Object.hasOwn(SYSTEMS, options.system))
    return describeOther(game, options, info);
  const matches = describeOptions(options.game, options.options ?? {});
  return [`${SYSTEMS[options.system]} tournament`, options.game === "ur" && "Ur", matches];
}

/** @param {string} game @param {Json} options @param {GameInfo} [info] @returns {string} */
export function describeOptions(game, options, info) {
  const { rated, kept_gear, clock } = options;
  const terms = [kept_gear === true && "kept gear", clock && describeClock(clock), rated === true && "rated"];
  // A game may have an option of its own by one of these names, which is said once.
  return [...new Set([...describeGame(game, options, info), ...terms])].filter(Boolean).join(" · ");
}
