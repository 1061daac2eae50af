// What the server says of the games that it serves.

/** @import { Client, Json } from "../../astragal.js" */

/**
 * @typedef {object} GameInfo An entry of `games`. Its `options` and `actions` are JSON Schema.
 * @property {string} name
 * @property {Json} options
 * @property {Json} actions
 * @property {string[]} bot_levels
 * @property {string | null} [ladder] Where it is rated under its default options.
 * @property {Json | null} [kept_catalogue] Its catalogue between rooms, if its gear can be kept.
 * @property {boolean} [page] It has a page of its own.
 * @property {boolean} [timers] It sets timers, and so cannot be paused.
 */

/** @type {WeakMap<Client, Promise<GameInfo[]>>} */
const asked = new WeakMap();

/** @param {Client} client */
export function servedGames(client) {
  const games = asked.get(client) ?? client.games();
  asked.set(client, games);
  return games;
}

/** @param {Client} client @param {string} name @returns {Promise<GameInfo>} */
export async function gameInfo(client, name) {
  const unknown = { name, options: { properties: {} }, actions: { anyOf: [] }, bot_levels: [] };
  return (await servedGames(client)).find((game) => game.name === name) ?? unknown;
}

/** @param {Json} action Its schema. @returns {string} */
export const actionType = (action) => action.properties.type.enum[0];

/** A list has the game's own first, and from `first` on those of every room. @param {string[]} names @param {string} first */
const boundary = (names, first) => Math.max(0, names.indexOf(first));

/** The schemas of the game's own actions. @param {GameInfo} game @returns {Json[]} */
export const ownActions = ({ actions: { anyOf } }) =>
  anyOf.slice(0, boundary(anyOf.map(actionType), "start"));

/** Whether this action is the room's: a game may keep the name for one of its own. @param {GameInfo} game @param {string} type */
export function hasRoomAction(game, type) {
  return game.actions.anyOf.map(actionType).indexOf(type) >= ownActions(game).length;
}

/** The schema of the game's own options. @param {GameInfo} game @returns {Json} */
export function ownOptions({ options }) {
  const own = boundary(Object.keys(options.properties), "listed");
  return { ...options, properties: Object.fromEntries(Object.entries(options.properties).slice(0, own)) };
}
