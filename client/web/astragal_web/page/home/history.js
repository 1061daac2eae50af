// The player's finished games.

import { ENDINGS } from "../room/words.js";
import { fill, html, panel } from "../shell/dom.js";
import { describeOpponents, onMyRooms } from "../shell/my-rooms.js";
import { profilePath } from "../shell/paths.js";
import { ago, labelFor } from "../shell/wording.js";
import { roomList, roomRow } from "./rows.js";

/** @import { Client, MyRoom } from "../../astragal.js" */

const LATEST_SHOWN = 3;

/** @type {Record<string, string>} */
const WITHOUT_WINNERS = { draw: "Drawn", aborted: "Aborted", no_show: "Never started", closed: "Closed" };

/** @param {MyRoom} room */
function outcome({ game, seat, result }) {
  const { winners = [], how = "", ranks = [] } = result ?? {};
  if (!winners.length) return html("b", {}, WITHOUT_WINNERS[how] ?? "Finished");
  // Whoever keeps a scoreboard need not be one of those on it.
  if (game === "scoreboard") return html("b", {}, "Finished");
  const hasWon = winners.includes(seat ?? -1);
  if (!hasWon && ranks.length > 2) return html("b", {}, `Place ${ranks[seat ?? 0]} of ${ranks.length}`);
  return html("b", { class: hasWon ? "gain" : "loss" }, hasWon ? "Won" : "Lost", ENDINGS[how]);
}

/** @param {MyRoom} room @param {number} now */
export const finishedRow = (room, now) =>
  roomRow(room.id, describeOpponents(room), [outcome(room), labelFor(room.game), ago(now - room.at)], "View");

/** The last few, and the way to the rest. @param {Promise<Client>} session @param {AbortSignal} signal */
export function latestResults(session, signal) {
  const list = html("div");
  const element = panel("Your results", "card results", list);
  element.hidden = true;

  async function refresh() {
    const client = await session;
    const page = await client.myRooms({ status: "finished" }).catch(() => null);
    if (!page) return;
    const rows = page.rooms.slice(0, LATEST_SHOWN).map((room) => finishedRow(room, client.now()));
    const all = html(
      "a",
      { class: "button quiet small link", href: profilePath(client.player) },
      "All your games",
    );
    fill(list, roomList(rows), all);
    element.hidden = !rows.length;
  }

  // A page of results is dear to read, so only when one may have come.
  let unfinished = "unknown";
  onMyRooms((rooms) => {
    const ids = rooms.map(({ id }) => id).join();
    if (ids !== unfinished) refresh();
    unfinished = ids;
  }, signal);
  session.then(
    (client) => client.onNotice(({ kind }) => kind === "finished" && !signal.aborted && refresh()),
    () => {},
  );
  return element;
}
