import { byId, fill, html, named } from "../shell/dom.js";
import { showNotice } from "../shell/notices.js";
import { ladderPath, profilePath } from "../shell/paths.js";
import { ladderName, servedLadders } from "./ladders.js";
import { paged } from "./paged.js";
import { figures, figuresRow } from "./table.js";

/** @import { Client, Leaderboard } from "../../astragal.js" */

/** @param {Leaderboard["players"][number]} entry @param {boolean} isMarked */
function row({ player, name, ...standing }, isMarked) {
  const element = figuresRow(html("a", { href: profilePath(player) }, named(name)), standing);
  element.ariaCurrent = isMarked ? "true" : null;
  return element;
}

/** @param {Client} client @param {string} wanted A ladder, or "" for the first. @param {string} [around] A player. */
export async function leaderboardPage(client, wanted, around) {
  const [served, { ratings }] = await Promise.all([servedLadders(client), client.profile()]);
  const ladder = wanted || served[0];
  if (!ladder) return showNotice("There is no leaderboard", "No game here is rated.");
  const ladders = new Set([...served, ...Object.keys(ratings), ladder]);
  const own = Object.hasOwn(ratings, ladder) && ratings[ladder];

  const body = html("tbody");
  const more = await paged(body, async (cursor) => {
    const page = await client.leaderboard(ladder, { around, cursor });
    const rows = page.players.map((entry) => row(entry, entry.player === (around ?? client.player)));
    return { rows, cursor: page.cursor };
  });
  const tab = (/** @type {string} */ name) =>
    html(
      "a",
      { class: "button small", href: ladderPath(name), "aria-current": name === ladder && "page" },
      ladderName(name),
    );
  const place = own && html("a", { href: ladderPath(ladder, client.player) }, `number ${own.rank}`);

  document.title = `Leaderboard: ${ladderName(ladder)} · Astragal`;
  fill(
    byId("main"),
    html(
      "div",
      { class: "standings" },
      html("h1", {}, "Leaderboard"),
      html("nav", { class: "row", "aria-label": "Ladders" }, [...ladders].map(tab)),
      html(
        "p",
        {},
        own ? ["You are ", place, `, rated ${own.rating}.`] : "Play a rated game to get a place.",
      ),
      body.rows.length ? figures("Player", body) : html("p", { class: "card muted" }, "Nobody is rated yet."),
      more,
    ),
  );
  if (around) body.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
}
