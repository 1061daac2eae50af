// A tournament under way or over: where one stands, the bracket or the table, and the chat.

import { chatPanel } from "../room/chat.js";
import { toolbar } from "../room/controls.js";
import { describeOptions } from "../room/options.js";
import { prompts } from "../room/prompts.js";
import { rematchControl } from "../room/rematch.js";
import { attempt, keepDrawn } from "../room/view.js";
import { describeResult, nameOf } from "../room/words.js";
import { button, fill, html, named, panel } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { confirmThen } from "../shell/notices.js";
import { roomPath } from "../shell/paths.js";
import { counting, isolated } from "../shell/wording.js";
import { bracket, inHalves, isThrough, roundName, rounds, seed } from "./pairings.js";

/** @import { Room, TournamentView } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

/** @param {Room} room @returns {TournamentView} */
const gameOf = (room) => room.state.game;

/** @param {Room} room */
const isKnockout = (room) => room.state.room.options.system === "knockout";

/** @param {Room} room */
const ownStanding = (room) => gameOf(room).standings.find(({ seat }) => seat === room.seat);

/** @param {Room} room */
const ownPairing = (room) => gameOf(room).pairings.findLast(({ seats }) => seats.includes(room.seat ?? -1));

/** @param {Room} room */
function isStillIn(room) {
  const own = ownStanding(room);
  if (!own || own.withdrawn || room.state.room.result) return false;
  return !isKnockout(room) || isThrough(gameOf(room).standings, own.seat);
}

/** A title, and a line that is the member's own. @param {Room} room */
function describeMoment(room) {
  const { round, rounds: last, pairings, standings } = gameOf(room);
  const [own, pairing] = [ownStanding(room), ownPairing(room)];
  const place =
    own && (own.withdrawn ? "You withdrew." : `You are placed ${own.rank} of ${standings.length}.`);
  if (room.state.room.result) return [describeResult(room), place];

  const title = isKnockout(room) ? roundName(room, round) : `Round ${round} of ${last}`;
  const unfinished = counting(pairings.filter(({ result }) => !result).length, "match", "matches");
  if (!own || !pairing) return [title, `${unfinished} in play.`];
  if (!isStillIn(room)) return [title, own.withdrawn ? place : "You are out, and can watch the rest."];
  const opponent = pairing.seats.find((seat) => seat !== room.seat);
  if (opponent === undefined) return [title, `You have a bye. Waiting for ${unfinished}.`];
  return [
    title,
    pairing.result ? `Waiting for ${unfinished}.` : `You meet ${isolated(nameOf(room, opponent))}.`,
  ];
}

/** @param {Room} room */
function withdrawButton(room) {
  const warning = html("p", {}, "You lose any match that you are in, and cannot enter again.");
  const withdraw = () => attempt(room, { type: "resign" });
  const ask = () => confirmThen("Withdraw from the tournament?", "Withdraw", withdraw, warning);
  return isStillIn(room) && button([icon("flag"), "Withdraw"], ask);
}

/** @param {Room} room */
function standingsTable(room) {
  /** @param {string} label @param {string} [title] */
  const heading = (label, title) => html("th", { scope: "col", title }, label);
  const rows = gameOf(room).standings.map(({ seat, rank, points, buchholz, withdrawn }) =>
    html(
      "tr",
      { "aria-current": seat === room.seat || null },
      html("td", {}, rank),
      html(
        "th",
        { scope: "row" },
        seed(seat),
        named(nameOf(room, seat)),
        seat === room.seat && html("small", {}, " you"),
        withdrawn && html("small", {}, " withdrew"),
      ),
      html("td", {}, html("b", {}, inHalves(points))),
      html("td", {}, inHalves(buchholz)),
    ),
  );
  const headings = [heading("Rank"), heading("Name"), heading("Points")];
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, headings, heading("Tie-break", "The sum of one’s opponents’ points"))),
    html("tbody", {}, rows),
  );
}

/** @param {View} view */
export function tournamentView(view) {
  const { room } = view;
  const [moment, onward, table] = [
    html("p", { role: "status" }),
    html("div"),
    html("div", { class: "standings" }),
  ];
  const status = html("div", { class: "status" }, moment, onward);
  const matches = isKnockout(room)
    ? html("div", { class: "bracket", role: "group", "aria-label": "Bracket", tabindex: 0 })
    : html("div", { class: "stack" });
  const chat = chatPanel(view);
  let shownRound = 0;

  /** A phone has room for two rounds: the one in play, and the next. */
  function scrollToRound() {
    const column = matches.querySelector(`[data-round="${shownRound}"]`);
    if (column instanceof HTMLElement) matches.scrollLeft = column.offsetLeft;
  }

  keepDrawn(view, () => {
    const [title, detail] = describeMoment(room);
    const pairing = ownPairing(room);
    const due = isStillIn(room) && !pairing?.result && pairing?.room;
    fill(moment, html("strong", {}, title), " ", html("span", {}, detail));
    status.dataset.mood = due ? "yours" : "";
    fill(
      onward,
      due && html("a", { class: "button primary", href: roomPath(due) }, "Go to your match"),
      room.state.room.result && rematchControl(room),
    );
    fill(matches, isKnockout(room) ? bracket(room) : rounds(room));
    if (!isKnockout(room)) fill(table, standingsTable(room));
    if (shownRound !== gameOf(room).round) requestAnimationFrame(scrollToRound);
    shownRound = gameOf(room).round;
  });

  const panels = isKnockout(room)
    ? panel("Bracket", "card", matches)
    : [panel("Standings", "card", table), panel("Matches", "card", matches)];
  const actions = toolbar(view, () => [withdrawButton(room)], chat);
  return html(
    "div",
    { class: "generic tournament" },
    html(
      "div",
      { class: "columns" },
      html("h1", {}, describeOptions("tournament", room.state.room.options)),
      html("div", { class: "column" }, status, prompts(view), panels),
      actions.element,
      html("div", { class: "column" }, chat.element),
    ),
  );
}
