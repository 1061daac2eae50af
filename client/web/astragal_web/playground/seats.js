// A column for each seat and one for a spectator, each with only what a client there would have.

import { eventLog } from "../page/generic/events.js";
import { movesPanel } from "../page/generic/moves.js";
import { readable } from "../page/generic/readable.js";
import { onUpdate } from "../page/room/view.js";
import { describeResult, seatNames } from "../page/room/words.js";
import { button, fill, html, panel } from "../page/shell/dom.js";

/** @import { Json } from "../astragal.js" */
/** @import { View } from "../page/room/view.js" */
/** @import { Session } from "./session.js" */

/** As much of the SDK's room as the page's panels use. @param {Session} session @param {number | null} seat */
function roomOf(session, seat) {
  const seen = () => (seat === null ? session.moment?.spectator : session.moment?.seats[seat]);
  return {
    id: "playground",
    seat,
    get state() {
      return seen().state;
    },
    get history() {
      return [{ events: seen().events }];
    },
    legal: async () => seen().legal,
    act: (/** @type {Json} */ action) => session.act(seat ?? 0, action),
    /** @param {(update: Json) => void} listener */
    onUpdate(listener) {
      const hear = () => listener({ events: [] });
      session.addEventListener("change", hear);
      return () => session.removeEventListener("change", hear);
    },
  };
}

/** @param {Session} session @param {number} seat */
function botMenu(session, seat) {
  const levels = ["", ...(session.game?.bot_levels ?? [])];
  const option = (/** @type {string} */ value) =>
    html("option", { value, selected: value === session.bots[seat] }, value ? `${value} bot` : "You play");
  const onchange = (/** @type {any} */ event) =>
    session.set({ bots: { ...session.bots, [seat]: event.target.value } });
  return html(
    "select",
    { "aria-label": `Who plays seat ${seat}`, hidden: levels.length < 2, onchange },
    levels.map(option),
  );
}

/** What else a player can do to a game. @param {Session} session @param {number} seat */
function deeds(session, seat) {
  const { hooks, away, spectator } = /** @type {Json} */ (session.moment);
  const { seats, status } = spectator.state.room;
  const { player, bot } = seats[seat];
  if (status !== "playing" || player.startsWith("bot:")) return [];
  const [method, label] = away.includes(player) ? ["back", "Come back"] : ["away", "Go away"];
  const small = { class: "small" };
  return [
    button("Resign", () => session.act(seat, { type: "resign" }), small),
    hooks.includes("on_presence") && button(label, () => session.take(method, seat), small),
    bot && button("Reclaim", () => session.act(seat, { type: "reclaim" }), small),
  ];
}

/** @param {Session} session @param {number} seat @param {Json} state */
function notes(session, seat, { scores, clock, room }) {
  const spent = clock?.running.includes(seat) ? session.moment?.now - clock.at : 0;
  const { bot } = room.seats[seat];
  return [
    scores && `score ${scores[seat].score}`,
    clock && `${Math.ceil(clock.left[seat] - spent)} s`,
    bot && `bot: ${bot}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Session} session @param {number | null} seat @param {AbortSignal} signal */
function column(session, seat, signal) {
  /** @type {any} */
  const room = roomOf(session, seat);
  const view = /** @type {View} */ ({ room, game: session.game, signal });
  const isSeat = seat !== null;
  const title = isSeat ? `Seat ${seat}` : "Spectator";
  const status = html("div", { class: "status" });
  const [state, events, more] = [html("div"), html("div"), html("div", { class: "row" })];

  function draw() {
    const { game, turn, gear, room: info } = room.state;
    const isDue = turn.includes(seat);
    const doing = isDue ? "To move" : isSeat ? "Waiting" : "Watching";
    status.dataset.mood = isDue ? "yours" : "";
    fill(
      status,
      html("strong", {}, info.result ? describeResult(room) : doing),
      isSeat && html("small", {}, notes(session, seat, room.state)),
    );
    fill(state, readable({ ...game, ...(isSeat && gear && { gear: gear[seat] }) }, seatNames(room)));
    fill(events, eventLog(room).element); // Anew, since a step back takes events away.
    fill(more, isSeat && deeds(session, seat));
  }

  onUpdate(view, draw);
  draw();
  const heading = html(
    "div",
    { class: "row heading" },
    html("h2", {}, title),
    isSeat && html("small", {}, room.state.room.seats[seat].name),
    isSeat && botMenu(session, seat),
  );
  const parts = [
    heading,
    status,
    isSeat && movesPanel(view),
    panel("View", "card state", state),
    events,
    more,
  ];
  return html("section", { class: "column", "aria-label": title }, parts);
}

/** @param {Session} session */
export function seats(session) {
  const element = html("div", { class: "seats-side-by-side" });
  let lifetime = new AbortController();
  /** @type {unknown[]} */
  let drawnFor = [];
  session.addEventListener("change", () => {
    // The columns last as long as they can, so that a bot's move closes no menu and empties no form.
    const basis = [session.game, session.opening, session.moment?.seats.length];
    if (basis.some((part, index) => part !== drawnFor[index])) {
      lifetime.abort();
      [lifetime, drawnFor] = [new AbortController(), basis];
      const numbers = session.moment ? [...session.moment.seats.keys(), null] : [];
      element.replaceChildren(...numbers.map((seat) => column(session, seat, lifetime.signal)));
    }
  });
  return element;
}
