// A room, put into words.

import { inWords } from "../generic/readable.js";
import { html } from "../shell/dom.js";
import { ownOptions } from "../shell/games.js";
import { counting, labelFor, spaced } from "../shell/wording.js";
import { SYSTEMS } from "../tournament/terms.js";

/** @import { Json, Room, RoomEvent, Seat } from "../../astragal.js" */
/** @import { Child } from "../shell/dom.js" */
/** @import { GameInfo } from "../shell/games.js" */

/** Keeps right-to-left text in a name from reordering the sentence around it. @param {string} name */
export const isolated = (name) => `\u2068${name}\u2069`;

/** Makes each `isolated` name an element, which is cut short before the words around it are. @param {Child} text */
export function withNames(text) {
  if (typeof text !== "string") return text;
  return text
    .split(/\u2068(.*?)\u2069/)
    .map((part, index) => (index % 2 ? html("bdi", { class: "cut" }, part) : part));
}

const MOST_NAMES = 4;

/** @param {string[]} names */
const shortened = (names) =>
  names.length > MOST_NAMES
    ? [...names.slice(0, MOST_NAMES - 1), `${names.length - MOST_NAMES + 1} others`]
    : names;

/** @param {(Seat | null)[]} seats */
export function describeSeats(seats) {
  const names = seats.flatMap((seat) => (seat ? [isolated(seat.name)] : []));
  return shortened(names).join(seats.length === 2 ? " vs " : ", ") || "An empty table";
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds % 86_400 === 0) return counting(seconds / 86_400, "day");
  if (seconds % 3600 === 0) return `${seconds / 3600} h`;
  return seconds > 60 && seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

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

/** @param {Room} room @param {number} seat */
export const nameOf = (room, seat) =>
  room.state.scores?.[seat]?.name ?? room.state.room.seats[seat]?.name ?? "Someone";

/** @param {Room} room @returns {(seat: number) => string | undefined} */
export const seatNames = (room) => (seat) =>
  room.state.room.seats[seat] ? isolated(nameOf(room, seat)) : undefined;

const ENGLISH_LIST = new Intl.ListFormat("en-GB");

/** @param {Room} room @param {number[]} seats */
export const listNames = (room, seats) =>
  ENGLISH_LIST.format(shortened(seats.map((seat) => isolated(nameOf(room, seat)))));

/** @param {Room} room @param {number} seat */
export const who = (room, seat) => (seat === room.seat ? "You" : isolated(nameOf(room, seat)));

/** @type {Record<string, string>} */
export const ENDINGS = {
  resigned: " by resignation",
  timeout: " on time",
  limit: " by forfeit",
  no_show: " by a no-show",
  adjudicated: " by adjudication",
  withdrawn: " by withdrawal",
};

/** @type {Record<string, string>} */
const WITHOUT_WINNERS = {
  closed: "The server’s operator closed this room",
  limit: "This room reached its limit of moves",
  no_show: "The game did not start in time",
  adjudicated: "The game was adjudicated, with no winner",
  draw: "A draw",
  overtime: "The round ran out of time: a draw",
  finished: "Final score",
  aborted: "The game was aborted",
  merged: "The players moved to another table",
};

/** Who won a finished room, and how. @param {Room} room */
export function describeResult(room) {
  const { winners, how } = room.state.room.result ?? { winners: [], how: "" };
  if (!winners.length) return WITHOUT_WINNERS[how] ?? "Nobody won";
  return `${listNames(room, winners)} won${ENDINGS[how] ?? ""}`;
}

/** The events that a room of any game has. @param {Room} room @param {RoomEvent} event @returns {string | undefined} */
export function describeRoomEvent(room, event) {
  const actor = who(room, event.seat);
  switch (event.type) {
    case "started":
      return "Play has started";
    case "finished":
      return describeResult(room);
    case "clock_extended":
      return `${actor} got extra time after an outage`;
    case "rematch_asked":
      return `${actor} offered a rematch`;
    case "rematch_withdrawn":
      return `${actor} withdrew the offer of a rematch`;
    case "time_given":
      return `${actor} got ${duration(event.seconds)} more`;
    case "pause_asked":
      return `${actor} asked for a pause`;
    case "resume_asked":
      return `${actor} asked to play on`;
    case "paused":
      return "The game is paused";
    case "resumed":
      return "The game goes on";
    case "handed_to_bot":
      return `A bot took over from ${isolated(nameOf(room, event.seat))}`;
    case "reclaimed":
      return `${actor} took the seat back`;
  }
}
