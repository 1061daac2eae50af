// A list of rooms that the API gives a page at a time.

import { button, fill, html } from "../shell/dom.js";
import { counting } from "../shell/wording.js";
import { get, wordsFor } from "./api.js";
import { alertLine, roomItem } from "./parts.js";

/** @import { Json } from "../../astragal.js" */

const ENOUGH_ROOMS = 50;
/** For one press. A search that finds nothing must not read a whole archive unasked. */
const MOST_PAGES = 100;

/**
 * @param {string[]} path @param {Record<string, string | null>} query @param {AbortSignal} signal
 * @param {(rooms: Json[]) => Json[]} [pick] Given each page, and chooses what to list.
 */
export function roomListing(path, query, signal, pick = (rooms) => rooms) {
  /** By id, since a room may come twice. @type {Map<string, Json>} */
  const found = new Map();
  /** @type {string | null} */
  let cursor = "";
  const list = html("ul", { class: "rows" });
  const count = html("p", { class: "muted", role: "status", tabindex: -1 });
  const alert = alertLine();
  const more = button("Look further", () => (count.focus(), read()));

  async function read() {
    const enough = found.size + ENOUGH_ROOMS;
    more.hidden = true;
    fill(alert);
    fill(count, "Looking…");
    try {
      for (let pages = 0; cursor !== null && found.size < enough && pages < MOST_PAGES; pages++) {
        /** @type {Json} */
        const page = await get(path, { query: { ...query, cursor }, signal });
        const fresh = pick(page.rooms).filter((room) => !found.has(room.id));
        for (const room of fresh) found.set(room.id, room);
        cursor = page.cursor;
      }
    } catch (error) {
      fill(alert, wordsFor(error));
    }
    const unlisted = [...found.values()].slice(list.childElementCount);
    list.append(...unlisted.sort((one, other) => (other.at ?? 0) - (one.at ?? 0)).map(roomItem));
    fill(count, `${counting(found.size, "room")}${cursor === null ? "" : " so far"}.`);
    more.hidden = cursor === null;
  }

  read();
  return html("div", { class: "column" }, list, alert, html("div", { class: "row spread" }, count, more));
}
