// What is on the table at one moment. It only follows the server's events, and knows no rule.

/** @import { RoomEvent, State } from "../../astragal.js" */

/** @typedef {{dice: number[], roll: number, lost?: boolean}} Throw */
/** @typedef {{from: string, to: string, captures: boolean, rosette: boolean}} Move */

/**
 * @typedef {object} Scene
 * @property {Record<string, number>} cells The seat whose piece is on each taken cell.
 * @property {number[]} hand
 * @property {number[]} home
 * @property {(Throw | null)[]} throws Each seat's latest.
 * @property {number | null} turn
 * @property {(Move & {seat: number}) | null} last
 * @property {number[]} wins
 * @property {number} number Which game of the match this is.
 */

/** @param {string} position */
export function readPosition(position) {
  const [board, , ...counts] = position.split(" ");
  /** @type {Record<string, number>} */
  const cells = {};
  board.split("/").forEach((row, fromTop) => {
    [...row.replace(/\d/g, (run) => "-".repeat(Number(run)))].forEach((letter, file) => {
      if ("ld".includes(letter)) cells[`${"abcdefgh"[file]}${3 - fromTop}`] = "ld".indexOf(letter);
    });
  });
  const [lightHand, lightHome, darkHand, darkHome] = counts.map(Number);
  return { cells, hand: [lightHand, darkHand], home: [lightHome, darkHome] };
}

/** @type {Scene} */
export const EMPTY = {
  cells: {},
  hand: [0, 0],
  home: [0, 0],
  throws: [null, null],
  turn: null,
  last: null,
  wins: [0, 0],
  number: 1,
};

/** @template T @param {T[]} pair @param {number} seat @param {T} value */
const put = (pair, seat, value) => pair.map((old, index) => (index === seat ? value : old));
/** @param {number[]} pair @param {number} seat @param {number} amount */
const add = (pair, seat, amount) => put(pair, seat, pair[seat] + amount);

/** The scene while a seat's piece from this place is in the air. @param {Scene} scene @param {number} seat @param {string} place */
export function lifted(scene, seat, place) {
  if (place === "hand") return { ...scene, hand: add(scene.hand, seat, -1) };
  return {
    ...scene,
    cells: Object.fromEntries(Object.entries(scene.cells).filter(([cell]) => cell !== place)),
  };
}

/** @param {Scene} scene @param {RoomEvent} event @returns {Scene} */
export function advance(scene, event) {
  const { seat } = event;
  switch (event.type) {
    case "game_started":
      return {
        ...EMPTY,
        ...readPosition(event.position),
        wins: scene.wins,
        number: event.number,
        turn: event.first,
      };
    case "rolled":
      return {
        ...scene,
        turn: seat,
        throws: put(scene.throws, seat, { dice: event.dice, roll: event.roll }),
      };
    case "passed":
      return {
        ...scene,
        throws: put(scene.throws, seat, { dice: [], roll: 0, ...scene.throws[seat], lost: true }),
      };
    case "moved": {
      const { from, to, captures, rosette } = event;
      const next = { ...lifted(scene, seat, from), last: { seat, from, to, captures, rosette } };
      if (to === "home") return { ...next, home: add(next.home, seat, 1) };
      return {
        ...next,
        cells: { ...next.cells, [to]: seat },
        hand: add(next.hand, 1 - seat, captures ? 1 : 0),
      };
    }
    case "took_back":
      return { ...scene, ...readPosition(event.position), throws: EMPTY.throws, turn: seat, last: null };
    case "game_over":
      return { ...scene, turn: null, wins: add(scene.wins, event.winner, 1) };
    default:
      return scene;
  }
}

/** The scene put right by the room's state, which has the last word. @param {Scene} scene @param {State} state @returns {Scene} */
export function settle(scene, { game, scores }) {
  const { position, turn, number, dice, roll } = game;
  const wins = scores?.map(({ score }) => score) ?? scene.wins;
  return {
    ...scene,
    ...readPosition(position),
    turn,
    number,
    wins,
    throws: put(scene.throws, turn, { dice, roll }),
  };
}
