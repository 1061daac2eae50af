// Ranks and ratings as a table: of a ladder's players, or of a player's ladders.

import { html } from "../shell/dom.js";

/** @param {string} subject What each row is about. @param {HTMLElement} body */
export function figures(subject, body) {
  const headings = ["Rank", subject, "Rating", "Games"].map((text) => html("th", { scope: "col" }, text));
  return html("div", { class: "card" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body));
}

/** @param {HTMLElement} subject @param {{rank: number, rating: number, games: number}} standing */
export const figuresRow = (subject, { rank, rating, games }) =>
  html(
    "tr",
    {},
    html("td", {}, rank),
    html("th", { scope: "row" }, subject),
    html("td", {}, html("b", {}, rating)),
    html("td", {}, games),
  );
