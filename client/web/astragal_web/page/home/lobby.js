// Other people's rooms: who waits in quickplay, and what there is to join and to watch.

import { describeOptions } from "../room/options.js";
import { describeSeats } from "../room/words.js";
import { button, fill, html, panel } from "../shell/dom.js";
import { gameInfo } from "../shell/games.js";
import { roomList, roomRow } from "./rows.js";

/** @import { Client, Listing } from "../../astragal.js" */

const REFRESH_MILLISECONDS = 3000;
const [MOST_SHOWN, MOST_WAITERS] = [12, 3];

/** @typedef {Listing & {terms: string}} Offer */

/** @param {Client} client @param {string} status @returns {Promise<Offer[]>} */
async function othersRooms(client, status) {
  const { rooms } = await client.rooms({ status });
  const described = async (/** @type {Listing} */ room) => ({
    ...room,
    terms: describeOptions(room.game, room.options, await gameInfo(client, room.game)),
  });
  const isOthers = (/** @type {Listing} */ room) =>
    room.seats.every((seat) => seat?.player !== client.player);
  return Promise.all(rooms.filter(isOthers).map(described));
}

/** @param {Offer[]} rooms @param {string} verb */
const rows = (rooms, verb) =>
  rooms.slice(0, MOST_SHOWN).map(({ id, seats, terms }) => roomRow(id, describeSeats(seats), [terms], verb));

/** @param {Offer} room @param {() => unknown} meet */
function waiter({ id, seats, terms }, meet) {
  const who = html(
    "b",
    {},
    describeSeats(seats),
    seats.filter(Boolean).length > 1 ? " are" : " is",
    " waiting",
  );
  return button([html("span", {}, who, ": ", terms), " ", html("span", { class: "verb" }, "Play")], meet, {
    class: "waiter",
    "data-key": id,
  });
}

/** @param {Promise<Client>} session @param {(room: Listing) => unknown} meet @param {AbortSignal} signal */
export function lobby(session, meet, signal) {
  const [waiters, open, live] = [html("div", { class: "waiters" }), html("div"), html("div")];

  /** @param {Client} client */
  async function refresh(client) {
    const [waiting, playing] = await Promise.all(["waiting", "playing"].map((at) => othersRooms(client, at)));
    const queued = waiting.filter(({ quickplay, seats }) => quickplay && seats.some(Boolean));
    fill(
      waiters,
      queued.slice(0, MOST_WAITERS).map((room) => waiter(room, () => meet(room))),
    );
    // Only the queue gives a seat in rated quickplay.
    const joinable = waiting.filter(({ quickplay, options }) => !(quickplay && options.rated));
    fill(open, roomList(rows(joinable, "Join"), "No open tables at the moment."));
    fill(live, roomList(rows(playing, "Watch"), "No public games at the moment."));
  }

  function showFailure() {
    for (const list of [open, live]) fill(list, roomList([], "The lobby cannot be shown."));
  }

  async function keepFresh() {
    if (!document.hidden) await session.then(refresh).catch(showFailure);
    setTimeout(() => signal.aborted || keepFresh(), REFRESH_MILLISECONDS);
  }

  keepFresh();
  return {
    waiters,
    panels: [panel("Waiting for a player", "card", open), panel("Playing now", "card", live)],
  };
}
