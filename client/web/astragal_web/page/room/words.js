// A room, put into words.

/** @import { Json, Room, Seat } from "../../astragal.js" */

/** Keeps right-to-left text in a name from reordering the sentence around it. @param {string} name */
export const isolated = (name) => `\u2068${name}\u2069`;

/** @param {(Seat | null)[]} seats */
export function describeSeats(seats) {
  const names = seats.flatMap((seat) => (seat ? [isolated(seat.name)] : []));
  return names.join(seats.length === 2 ? " vs " : ", ") || "An empty table";
}

/** @param {number} seconds */
const duration = (seconds) => (seconds > 60 && seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`);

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
    pieces < 7 && (pieces === 1 ? "1 piece" : `${pieces} pieces`),
    options.first_to > 1 && `first to ${options.first_to}`,
    options.gear && "gear",
  ];
}

/** @param {Json} options */
function describeScoreboard({ preset, default_score, victory }) {
  if (preset === "darts_301") return [`Darts ${default_score ?? 301}`];
  return [victory?.op === ">=" ? `First to ${victory.value}` : "Scoreboard"];
}

/** @param {string} game @param {Json} options */
export function describeOptions(game, options) {
  const parts =
    game === "ur" ? describeUr(options) : game === "scoreboard" ? describeScoreboard(options) : [game];
  return [...parts, options.clock && describeClock(options.clock)].filter(Boolean).join(" · ");
}

/** @param {Room} room @param {number} seat */
export const nameOf = (room, seat) =>
  room.state.scores?.[seat]?.name ?? room.state.room.seats[seat]?.name ?? "Someone";

/** @type {Record<string, string>} */
const ENDINGS = {
  resigned: " by resignation",
  timeout: " on time",
  limit: " by forfeit",
  no_show: " by a no-show",
};

/** @type {Record<string, string>} */
const WITHOUT_WINNERS = {
  closed: "The server’s operator closed this room",
  limit: "This room reached its limit of moves",
  no_show: "The game did not start in time",
  aborted: "The game was aborted",
  merged: "The players moved to another table",
};

/** Who won a finished room, and how. @param {Room} room */
export function describeResult(room) {
  const { winners, how } = room.state.room.result ?? { winners: [], how: "" };
  if (!winners.length) return WITHOUT_WINNERS[how] ?? "Nobody won";
  const names = winners.map((seat) => isolated(nameOf(room, seat))).join(" and ");
  return `${names} won${ENDINGS[how] ?? ""}`;
}
