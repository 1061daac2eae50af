// A tournament's matches: as a bracket, or round by round.

import { nameOf } from "../room/words.js";
import { html, named, unseen } from "../shell/dom.js";
import { roomPath } from "../shell/paths.js";

/** @import { Room, TournamentView } from "../../astragal.js" */
/** @typedef {TournamentView["pairings"][number]} Pairing */

/** @type {Record<string, string>} */
const ENDINGS = {
  bye: "Bye",
  no_show: "No-show",
  overtime: "Out of time",
  resigned: "Resignation",
  timeout: "On time",
  void: "Not played",
  withdrawn: "Withdrawal",
  adjudicated: "Adjudicated",
};
const LAST_ROUNDS = ["Final", "Semi-finals", "Quarter-finals"];

/** @param {Room} room @param {number} round */
export function roundName({ state }, round) {
  const isKnockout = state.room.options.system === "knockout";
  return (isKnockout && LAST_ROUNDS[state.game.rounds - round]) || `Round ${round}`;
}

/** @param {number} points */
export const inHalves = (points) => (points % 1 ? `${Math.floor(points) || ""}½` : `${points}`);

/** @param {Pairing} pairing @param {number} seat */
function pointsOf({ result }, seat) {
  if (!result) return null;
  const { winners, how } = result;
  if (winners.length) return Number(winners.includes(seat)) / winners.length;
  return ["no_show", "void"].includes(how) ? 0 : 0.5;
}

/** It also tells entrants of one name apart, as bots are. @param {number} seat */
export const seed = (seat) =>
  html("span", { class: "number", title: "Seed" }, unseen("Seed "), seat + 1, " ");

/** @param {Room} room @param {number | undefined} seat @param {number | null} [points] */
function side(room, seat, points = null) {
  if (seat === undefined) return html("span", { class: "who muted" }, "To be decided");
  return html(
    "span",
    { class: points === 0 ? "who lost" : "who" },
    seed(seat),
    html("span", { class: "name" }, named(nameOf(room, seat))),
    seat === room.seat && html("small", {}, " you"),
    points !== null && html("b", {}, unseen(" scored "), inHalves(points), " "),
  );
}

/** @param {Room} room @param {Pairing} pairing */
function matchCard(room, pairing) {
  const { seats, result } = pairing;
  const isOwn = room.seat !== null && seats.includes(room.seat);
  const note = result ? (ENDINGS[result.how] ?? "Finished") : isOwn ? "Play" : "Watch";
  const hasRoom = pairing.room && result?.how !== "void";
  return html(
    hasRoom ? "a" : "div",
    {
      class: result ? "match" : "match live",
      href: hasRoom ? roomPath(`${pairing.room}`) : null,
      "data-key": pairing.room,
    },
    seats.map((seat) => side(room, seat, pointsOf(pairing, seat))),
    html("small", {}, note),
  );
}

/** @param {Room} room @param {number} round @param {(HTMLElement | null)[]} cards */
const roundOf = (room, round, cards) =>
  html(
    "section",
    { class: "round", "data-round": round },
    html("h3", { class: "eyebrow" }, roundName(room, round)),
    html(
      "ol",
      {},
      cards.map((card) => html("li", { "aria-hidden": !card }, card)),
    ),
  );

/** The latest first. @param {Room} room */
export function rounds(room) {
  const { round: latest, pairings } = /** @type {TournamentView} */ (room.state.game);
  return Array.from({ length: latest }, (_, back) => {
    const cards = pairings
      .filter(({ round }) => round === latest - back)
      .map((each) => matchCard(room, each));
    return roundOf(room, latest - back, cards);
  });
}

/** The seats from a bracket's top to its foot, as the server seeds them. @param {number} depth @returns {number[]} */
const seeded = (depth) => (depth ? seeded(depth - 1).flatMap((seat) => [seat, 2 ** depth - 1 - seat]) : [0]);

/** Every round of a knock-out, with those who are through to the next already in their places. @param {Room} room */
export function bracket(room) {
  const {
    round: latest,
    rounds: depth,
    pairings,
    standings,
  } = /** @type {TournamentView} */ (room.state.game);
  const places = seeded(depth);

  /** @param {number} round @param {number} slot */
  function pairingAt(round, slot) {
    const branch = places.slice(slot * 2 ** round, (slot + 1) * 2 ** round);
    return pairings.find((pairing) => pairing.round === round && branch.includes(pairing.seats[0]));
  }

  /** @param {number} round @param {number} slot */
  function card(round, slot) {
    const pairing = pairingAt(round, slot);
    if (pairing) return matchCard(room, pairing);
    if (round <= latest || room.state.room.result) return null;
    const through = [2 * slot, 2 * slot + 1].map((earlier) => {
      const match = pairingAt(round - 1, earlier);
      return match?.result ? match.seats.find((seat) => isThrough(standings, seat)) : undefined;
    });
    return html(
      "div",
      { class: "match coming" },
      through.map((seat) => side(room, seat)),
    );
  }

  return Array.from({ length: depth }, (_, before) => {
    const cards = Array.from({ length: 2 ** (depth - before - 1) }, (_, slot) => card(before + 1, slot));
    return roundOf(room, before + 1, cards);
  });
}

/** Those who are still in a knock-out share its first rank. @param {TournamentView["standings"]} standings @param {number} seat */
export const isThrough = (standings, seat) =>
  standings.some((row) => row.seat === seat && row.rank === 1 && !row.withdrawn);
