// Finding a room or a player. Nothing indexes names, so a search reads through the rooms.

import { field, fill, form, html, menu, panel } from "../shell/dom.js";
import { labelled } from "../shell/wording.js";
import { get, holdsToken, Problem } from "./api.js";
import { roomListing } from "./listing.js";
import { addressOf, alertLine, heading, isPerson, item, playerLink, rows } from "./parts.js";

/** @import { Json } from "../../astragal.js" */
/** @import { Visit } from "./main.js" */

const STATUSES = ["waiting", "playing", "finished"];

const folded = (/** @type {string} */ text) => text.normalize("NFKC").toLowerCase();

/** @param {Visit} visit */
function searchForm({ asked, reload }) {
  const typing = { autocapitalize: "none", autocomplete: "off", spellcheck: "false" };
  const text = html("input", {
    type: "search",
    value: asked.get("find"),
    autofocus: !asked.get("find"),
    ...typing,
  });
  const game = html("input", { value: asked.get("game"), placeholder: "Any", ...typing });
  const status = menu([["", "Any"], ...STATUSES.map(labelled)], asked.get("status") ?? "");
  const alert = alertLine();

  function search() {
    if (holdsToken(text.value + game.value))
      return fill(alert, "That is your token, which no address may hold.");
    const address = addressOf({ find: text.value.trim(), game: game.value.trim(), status: status.value });
    if (address === location.hash) reload();
    else location.hash = address;
  }

  return form(
    { class: "card search", role: "search" },
    search,
    field("A name, a player’s id, or a room’s id or link", text),
    field("Game", game),
    field("Status", status),
    html("button", { class: "primary" }, "Find"),
    alert,
  );
}

/** What a route has under an id that may be none. @param {string[]} path @param {AbortSignal} signal */
const lookUp = (path, signal) =>
  get(path, { signal }).catch((error) => {
    if (error instanceof Problem && !error.isAboutToken) return null;
    throw error;
  });

/** @param {Visit} visit */
export async function findScreen(visit) {
  const { asked, signal } = visit;
  const text = asked.get("find") ?? "";
  const id = /(?:^|\/r\/)([0-9a-z]{16})(?:[/?#]|$)/i.exec(text)?.[1];
  if (id && (await lookUp(["rooms", id], signal))) location.replace(addressOf({ room: id.toLowerCase() }));

  const profile = text ? await lookUp(["players", text], signal) : null;
  const wanted = folded(id ?? text);
  const fits = (/** @type {string | undefined} */ words) => folded(words ?? "").includes(wanted);
  const seatFits = (/** @type {Json} */ seat) => seat && (fits(seat.name) || fits(seat.player));
  /** @type {Map<string, Json>} */
  const players = new Map(profile?.name ? [[text, profile]] : []);
  const playerList = html("div", { class: "column" });

  function drawPlayers() {
    const items = [...players.values()].map((seat) =>
      item(playerLink(seat), html("small", { class: "id" }, seat.player)),
    );
    // A player may be banned before they first come.
    const anyway = html("a", { href: addressOf({ player: text }) }, "Open it as a player’s id");
    fill(playerList, rows(items, "Nobody found."), profile && !players.has(text) && anyway);
  }

  /** @param {Json[]} rooms */
  function pick(rooms) {
    if (!text) return rooms;
    for (const seat of rooms.flatMap((room) => room.seats)) {
      if (isPerson(seat) && seatFits(seat) && !players.has(seat.player)) players.set(seat.player, seat);
    }
    drawPlayers();
    return rooms.filter(
      (room) => fits(room.id) || room.seats.some(seatFits) || (room.meta && fits(JSON.stringify(room.meta))),
    );
  }

  const filters = { game: asked.get("game"), status: asked.get("status") };
  const rooms = panel("Rooms", "card", roomListing(["admin", "rooms"], filters, signal, pick));
  return [
    heading("Find"),
    searchForm(visit),
    text ? html("div", { class: "halves" }, panel("Players", "card", playerList), rooms) : rooms,
  ];
}
