// A player's ratings. Their games are shown to them alone.

import { finishedRow } from "../home/history.js";
import { byId, fill, html, named, panel } from "../shell/dom.js";
import { showNotice } from "../shell/notices.js";
import { ladderPath } from "../shell/paths.js";
import { ladderName } from "./ladders.js";
import { paged } from "./paged.js";
import { figures, figuresRow } from "./table.js";

/** @import { Client } from "../../astragal.js" */

/** @param {Client} client */
async function ownHistory(client) {
  const list = html("ul", { class: "rooms" });
  const more = await paged(list, async (cursor) => {
    const page = await client.myRooms({ status: "finished", cursor });
    return { rows: page.rooms.map((room) => finishedRow(room, client.now())), cursor: page.cursor };
  });
  const none = html("p", { class: "muted" }, "You have not finished a game yet.");
  return [panel("Your results", "card", list.children.length ? list : none), more];
}

/** @param {Client} client @param {string} player */
export async function profilePage(client, player) {
  const isOwn = player === client.player;
  const [profile, history] = await Promise.all([client.profile(player), isOwn && ownHistory(client)]);
  const rows = Object.entries(profile.ratings).map(([ladder, standing]) =>
    figuresRow(html("a", { href: ladderPath(ladder, player) }, ladderName(ladder)), standing),
  );
  // A rating outlasts the name of one who stays away.
  const name = isOwn ? client.name : (profile.name ?? (rows.length > 0 && "A player"));
  if (!name) return showNotice("There is no such player", "Part of the link may be missing.");

  document.title = `${name} · Astragal`;
  fill(
    byId("main"),
    html(
      "div",
      { class: "standings" },
      html("h1", {}, named(name)),
      rows.length
        ? figures("Ladder", html("tbody", {}, rows))
        : html("p", { class: "muted" }, "No rated games yet."),
      history,
    ),
  );
}
