// The gear that a player keeps between rooms.

import { button, html } from "../shell/dom.js";
import { openDialog, showRefusal } from "../shell/notices.js";
import { roomPath } from "../shell/paths.js";
import { counting, labelFor } from "../shell/wording.js";
import { chargeOf, describeTier, kindsOf, purseLimit, tierName, turnsOf } from "../ur/catalogue.js";
import { amounts } from "../ur/shop.js";

/** @import { Client, Json, KeptGear } from "../../astragal.js" */
/** @import { GameInfo } from "../shell/games.js" */
/** @import { Stocked } from "../ur/catalogue.js" */

/** A catalogue's `extras` are its game's own, and the page can read only Ur's. @param {GameInfo} game @returns {Stocked} */
const stockOf = ({ name, kept_catalogue }) => ({
  catalogue: { ...kept_catalogue, ...(name !== "ur" && { extras: null }) },
});

/** @param {Stocked} stock @param {Json} kit @param {string} key */
function belonging(stock, kit, key) {
  const [level, kind] = [kit.levels[key], kindsOf(stock).find((each) => each.key === key)];
  if (!kind) return html("li", {}, `${labelFor(key)}, tier ${level}`);
  const charge = chargeOf(stock, kind);
  const left = charge && kit.charges[charge.key].left;
  const isUr = Boolean(stock.catalogue?.extras);
  const turns = isUr && charge ? turnsOf(stock, kit.levels, charge, left) : Infinity;
  return html(
    "li",
    {},
    html("span", { class: "emblem", "aria-hidden": true }, kind.icon),
    html(
      "div",
      { class: "item" },
      html("b", {}, tierName(kind, level)),
      html("small", {}, isUr ? describeTier(stock, kit, kind, level) : kind.blurb),
      charge && html("progress", { max: charge.full, value: left, "aria-label": "Charge left" }),
    ),
    turns < Infinity && html("small", {}, `${counting(turns, "turn")} left`),
  );
}

/** @param {Stocked} stock @param {Json} kit */
function belongings(stock, kit) {
  const owned = Object.keys(kit.levels).filter((key) => kit.levels[key] > 0);
  const loose = Object.keys(kit.pack).filter((item) => kindsOf(stock).every((kind) => kind.item !== item));
  if (!owned.length && !loose.length) return html("p", { class: "muted" }, "No gear yet.");
  return html(
    "ul",
    {},
    owned.map((key) => belonging(stock, kit, key)),
    loose.map((item) => html("li", {}, `${labelFor(item)} × ${kit.pack[item]}`)),
  );
}

/** @param {GameInfo} game @param {KeptGear} kept */
function kitCard(game, { kit, lent_to, pending }) {
  const stock = stockOf(game);
  return html(
    "section",
    { class: "kit stack" },
    html(
      "div",
      { class: "row" },
      html("strong", {}, labelFor(game.name)),
      kit && amounts(kit, purseLimit(stock, kit)),
    ),
    lent_to &&
      html(
        "div",
        { class: "prompt" },
        html("p", {}, "It is in use, and shown as it went in."),
        html("a", { class: "button small primary", href: roomPath(lent_to) }, "Go to that game"),
      ),
    pending &&
      html(
        "div",
        { class: "row" },
        html("small", { class: "item" }, "To be added when it is back"),
        amounts(pending),
      ),
    kit && belongings(stock, kit),
  );
}

/** @param {Promise<Client>} session @param {GameInfo[]} games */
export function kitsButton(session, games) {
  const card = async (/** @type {GameInfo} */ game) => kitCard(game, await (await session).gear(game.name));
  async function show() {
    const cards = await Promise.all(games.filter((game) => game.kept_catalogue).map(card));
    const hint = "To earn and shop with it, choose to keep your gear in a new game’s options.";
    openDialog("Your gear", cards, html("small", {}, hint));
  }
  return button("Your gear", () => show().catch(showRefusal));
}
