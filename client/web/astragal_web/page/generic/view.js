// Any game, drawn from nothing but its state and its schemas. It has no ids and listens to no keys, and it
// lays itself out by its own width, so several can stand on one page.

import { chatPanel } from "../room/chat.js";
import { clock } from "../room/clock.js";
import { resignButton, toolbar } from "../room/controls.js";
import { describeOptions } from "../room/options.js";
import { onlineDot } from "../room/presence.js";
import { prompts } from "../room/prompts.js";
import { followRating } from "../room/rating.js";
import { rematchControl } from "../room/rematch.js";
import { keepDrawn } from "../room/view.js";
import { describeResult, listNames, nameOf, seatNames } from "../room/words.js";
import { fill, html, named, panel, unseen } from "../shell/dom.js";
import { eventsPanel } from "./events.js";
import { movesPanel } from "./moves.js";
import { inWords, readable } from "./readable.js";

/** @import { Json, Room } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

/** @param {Room} room */
function describeMoment(room) {
  const { turn, room: info } = room.state;
  if (info.result) return describeResult(room);
  if (info.paused) return "Paused";
  if (room.seat !== null && turn.includes(room.seat)) return "Your turn";
  return turn.length ? `Waiting for ${listNames(room, turn)}` : "In play";
}

/** @param {Json} kit */
function describeKit({ money, rep, levels, pack, hand, charges }) {
  const owned = Object.entries(levels).filter(([, level]) => level);
  const extras = { levels: Object.fromEntries(owned), pack, charges };
  const held = Object.entries(extras).filter(([, value]) => Object.keys(value).length);
  return inWords({ money, rep, ...(hand && { hand }), ...Object.fromEntries(held) });
}

/** @param {View} view @param {number} seat */
function seatRow(view, seat) {
  const { room } = view;
  const [who, kit] = [html("div", { class: "who" }), html("small", { class: "carries" })];
  const element = html("li", {}, who, clock(view, seat), kit);
  keepDrawn(view, () => {
    const { turn, scores, gear, room: info } = room.state;
    const [taken, score] = [info.seats[seat], scores?.[seat]];
    const hasWon = info.result ? info.result.winners.includes(seat) : score?.has_won;
    element.classList.toggle("to-move", turn.includes(seat));
    fill(
      who,
      html("span", { class: "number", title: `Seat ${seat}` }, unseen("Seat "), seat),
      html("span", { class: "name" }, named(taken ? nameOf(room, seat) : "Empty")),
      taken && onlineDot(room, seat),
      seat === room.seat && html("small", {}, "you"),
      taken?.bot && html("small", {}, "bot"),
      turn.includes(seat) && unseen("to move"),
      hasWon ? html("span", { class: "tag" }, "winner") : score?.has_lost && html("small", {}, "out"),
      score && html("span", { class: "wins" }, unseen("score "), score.score),
    );
    fill(kit, gear && describeKit(gear[seat]));
  });
  return element;
}

/** The seats already show whose turn it is. @param {Room} room */
function gameState({ state: { game, turn } }) {
  const repeatsTurn = game?.turn === (turn[0] ?? null);
  return Object.fromEntries(Object.entries(game ?? {}).filter(([key]) => key !== "turn" || !repeatsTurn));
}

/** @param {View} view */
export function genericView(view) {
  const { room } = view;
  const { game, options, seats } = room.state.room;
  const [moment, state, ending] = [
    html("strong", { role: "status" }),
    html("div"),
    html("div", { class: "row" }),
  ];
  const status = html("div", { class: "status" }, moment, ending);
  const table = panel("Table", "card state", state);
  const chat = chatPanel(view);
  const rating = followRating(view, draw);

  function draw() {
    const { result } = room.state.room;
    const shown = { ...gameState(room), ...(result?.data !== undefined && { result: result.data }) };
    fill(moment, describeMoment(room));
    status.dataset.mood = room.seat !== null && room.state.turn.includes(room.seat) ? "yours" : "";
    fill(ending, rating(), result && rematchControl(room));
    fill(state, readable(shown, seatNames(room)));
    table.hidden = !Object.keys(shown).length;
  }

  keepDrawn(view, draw);
  const players = html(
    "ol",
    { class: "players", "aria-label": "Seats" },
    seats.map((_, seat) => seatRow(view, seat)),
  );
  return html(
    "div",
    { class: "generic" },
    html(
      "div",
      { class: "columns" },
      html("h1", {}, describeOptions(game, options, view.game)),
      html("div", { class: "column" }, players, status, prompts(view), table, movesPanel(view)),
      toolbar(view, () => [resignButton(room)], chat).element,
      html("div", { class: "column" }, eventsPanel(view), chat.element),
    ),
  );
}
