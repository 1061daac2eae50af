// Rooms to come back to, to join and to watch.

import { recentRooms } from "../room/recent.js";
import { describeOptions, describeSeats } from "../room/words.js";
import { fill, html, panel } from "../shell/dom.js";
import { roomPath } from "../shell/paths.js";

/** @import { Client, Listing } from "../../astragal.js" */

const REFRESH_MILLISECONDS = 3000;
const MOST_SHOWN = 12;

const isQuickplay = (/** @type {Listing} */ room) => "quickplay" in room && room.status === "waiting";

/** @param {Listing[]} rooms @param {string} verb @param {string} ifNone */
function roomList(rooms, verb, ifNone) {
  if (!rooms.length) return html("p", { class: "muted" }, ifNone);
  const row = (/** @type {Listing} */ room) =>
    html(
      "a",
      { href: roomPath(room.id), "data-key": room.id },
      html(
        "span",
        {},
        html("strong", {}, describeSeats(room.seats)),
        " ",
        html("small", {}, isQuickplay(room) && "Quickplay · ", describeOptions(room.game, room.options)),
      ),
      " ",
      html("span", { class: "verb" }, verb),
    );
  return html(
    "ul",
    { class: "rooms" },
    rooms.slice(0, MOST_SHOWN).map((room) => html("li", {}, row(room))),
  );
}

/** @param {Promise<Client>} session @param {(rooms: Listing[]) => void} onWaiters Told who else waits in quickplay. */
export function lobby(session, onWaiters) {
  const own = recentRooms();
  const [open, live] = [html("div"), html("div")];
  const element = html(
    "div",
    { class: "lobby" },
    own.length > 0 && panel("Your games", "card", roomList(own, "Resume", "")),
    panel("Waiting for a player", "card", open),
    panel("Playing now", "card", live),
  );

  /** @param {Client} client */
  async function refresh(client) {
    const [waiting, playing] = await Promise.all(
      ["waiting", "playing"].map((status) => client.rooms({ status })),
    );
    fill(open, roomList(waiting.rooms, "Join", "Nobody is waiting. Choose Quickplay to be the first."));
    const isOthers = (/** @type {Listing} */ { seats }) =>
      seats.some(Boolean) && seats.every((seat) => seat?.player !== client.player);
    onWaiters(waiting.rooms.filter(isQuickplay).filter(isOthers));
    fill(live, roomList(playing.rooms, "Watch", "No public games at the moment."));
  }

  function showFailure() {
    for (const list of [open, live]) fill(list, roomList([], "", "The lobby cannot be shown."));
  }

  async function keepFresh() {
    if (!document.hidden) await session.then(refresh).catch(showFailure);
    setTimeout(() => element.isConnected && keepFresh(), REFRESH_MILLISECONDS);
  }

  keepFresh();
  return element;
}
