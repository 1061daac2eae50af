// A column for each seat and one for a spectator, each with only what a client there would have.

import { eventsPanel } from "../page/generic/events.js";
import { movesPanel } from "../page/generic/moves.js";
import { readable } from "../page/generic/readable.js";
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
    onUpdate: () => () => {},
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

/** @param {Session} session @param {number | null} seat @param {AbortSignal} signal */
function column(session, seat, signal) {
  /** @type {any} */
  const room = roomOf(session, seat);
  /** @type {(() => void)[]} */
  const listeners = [];
  const view = /** @type {View} */ ({ room, game: session.game, signal });
  /** @param {Function} listener */
  const onUpdate = (listener) => (listeners.push(() => listener({ events: [] })), () => {});
  const moves =
    seat !== null && movesPanel({ ...view, room: Object.create(room, { onUpdate: { value: onUpdate } }) });
  const title = seat === null ? "Spectator" : `Seat ${seat}`;
  const [status, state, events, more] = [
    html("div", { class: "status" }),
    html("div"),
    html("div"),
    html("div", { class: "row" }),
  ];
  const menu = seat !== null && botMenu(session, seat);

  function draw() {
    const { game, turn, scores, gear, clock, room: info } = room.state;
    const isDue = turn.includes(seat);
    const bot = seat !== null && info.seats[seat].bot;
    const words = info.result
      ? describeResult(room)
      : isDue
        ? "To move"
        : seat === null
          ? "Watching"
          : "Waiting";
    const score = seat !== null && scores && `score ${scores[seat].score}`;
    const left =
      seat !== null &&
      clock &&
      clock.left[seat] - (clock.running.includes(seat) ? session.moment?.now - clock.at : 0);
    const notes = [score, typeof left === "number" && `${Math.ceil(left)} s`, bot && `bot: ${bot}`].filter(
      Boolean,
    );
    status.dataset.mood = isDue ? "yours" : "";
    fill(status, html("strong", {}, words), html("small", {}, notes.join(" · ")));
    fill(state, readable({ ...game, ...(seat !== null && gear && { gear: gear[seat] }) }, seatNames(room)));
    fill(events, eventsPanel({ ...view, signal: AbortSignal.abort() }));
    fill(more, seat !== null && deeds(session, seat));
    listeners.forEach((listener) => listener());
  }

  const heading = html(
    "div",
    { class: "row heading" },
    html("h2", {}, title),
    seat !== null && html("small", {}, room.state.room.seats[seat].name),
    menu,
  );
  const parts = [heading, status, moves, panel("View", "card state", state), events, more];
  return { element: html("section", { class: "column", "aria-label": title }, parts), draw };
}

/** @param {Session} session */
export function seats(session) {
  const element = html("div", { class: "seats-side-by-side" });
  let lifetime = new AbortController();
  /** @type {ReturnType<typeof column>[]} */
  let columns = [];
  /** @type {unknown[]} */
  let drawnFor = [];
  session.addEventListener("change", () => {
    // The columns last as long as they can, so that a bot's move closes no menu and empties no form.
    const basis = [session.game, session.opening, session.moment?.seats.length];
    if (basis.some((part, index) => part !== drawnFor[index])) {
      lifetime.abort();
      [lifetime, drawnFor] = [new AbortController(), basis];
      const numbers = session.moment ? [...session.moment.seats.keys(), null] : [];
      columns = numbers.map((seat) => column(session, seat, lifetime.signal));
      element.replaceChildren(...columns.map((each) => each.element));
    }
    columns.forEach(({ draw }) => draw());
  });
  return element;
}
