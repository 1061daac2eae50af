// The shop, vendor by vendor. The server says what can be bought, and why not.

import { attempt, keepDrawn } from "../room/view.js";
import { button, fill, html, unseen } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { openDialog } from "../shell/notices.js";
import { capitalised } from "../shell/wording.js";
import { chargeOf, describeTier, kindsOf, pay, tierName } from "./catalogue.js";

/** @import { Json, Room } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

/** @param {Room} room */
export const canAct = (room) => room.seat !== null && room.state.turn.includes(room.seat);

/** @param {"coin" | "star"} symbol @param {number | string} amount @param {string} unit */
function counted(symbol, amount, unit) {
  return html("span", { class: `amount ${symbol}`, title: unit }, icon(symbol), amount, unseen(` ${unit}`));
}

/** @param {number | string} amount */
export const coins = (amount) => counted("coin", amount, "coins");

/** @param {Room} room @param {number} seat */
export const purse = ({ state }, seat) => amounts(state.gear?.[seat] ?? {}, state.game.purse?.[seat]);

/** @param {Json} kit @param {number} [limit] What its purse holds. */
export function amounts({ money, rep }, limit) {
  return html(
    "span",
    { class: "purse" },
    coins(limit ? `${money}/${limit}` : money),
    counted("star", rep, "reputation"),
  );
}

/** @param {Room} room @param {Json} kit @param {Json} offer */
function whyNot(room, kit, { why, cost, rep }) {
  if (why === "best") return "You have the best there is";
  if (why === "rep") return `Needs ${rep} reputation: you have ${kit.rep}`;
  if (why === "money") return `Needs ${cost} coins: you have ${kit.money}`;
  return !canAct(room) && "Wait for your turn";
}

/** @param {Room} room @param {Json} kit @param {Json} offer */
function ware(room, kit, offer) {
  const kind = kindsOf(room.state).find(({ key }) => key === offer.kind) ?? {};
  const name = offer.name || tierName(kind, kit.levels[offer.kind]);
  const reason = whyNot(room, kit, offer);
  const buy = () => attempt(room, { type: "buy", kind: offer.kind });
  const level = kit.levels[offer.kind];
  const refill = room.state.catalogue?.extras?.refills?.[chargeOf(room.state, kind)?.key];
  /** @param {string} label @param {number} tier */
  const figures = (label, tier) => {
    const words = describeTier(room.state, kit, kind, tier);
    return words && html("small", { class: "figures" }, `${label}: ${words}`);
  };
  const looks = { class: "primary small", disabled: Boolean(reason), "data-key": offer.kind };
  const purchase = button(["Buy ", coins(offer.cost), unseen(`: ${name}`)], buy, looks);
  return html(
    "li",
    { class: "ware", "data-kind": offer.kind },
    html("span", { class: "emblem", "aria-hidden": true }, kind.icon),
    html("strong", {}, name),
    offer.why !== "best" && purchase,
    html(
      "div",
      { class: "item" },
      html("small", {}, kind.blurb, " ", kind.howto),
      level > 0 && figures("Now", level),
      offer.why !== "best" && figures(level ? "Next" : "Gives", level + 1),
      refill !== undefined && html("small", { class: "figures" }, "A refill costs ", coins(refill)),
      reason && html("small", { class: `why ${offer.why}` }, reason),
    ),
  );
}

/** @type {Record<string, string>} */
const DEEDS = { rosette: "A rosette", capture: "A capture", home: "A piece home" };

/** @param {Room} room @param {Json} kit */
function wages({ state }, kit) {
  const rows = Object.entries(state.catalogue?.extras?.earnings ?? {}).map(([deed, { rep = 0 }]) =>
    html(
      "li",
      {},
      html("span", { class: "item" }, DEEDS[deed]),
      amounts({ money: pay(state, kit, deed), rep }),
    ),
  );
  return [
    html("h3", {}, "What you earn"),
    html("ul", { class: "wages" }, rows),
    html(
      "small",
      {},
      "Coins that do not fit in your purse are lost. Gear in use burns on both players’ turns.",
    ),
  ];
}

/** @param {View} view */
export function openShop(view) {
  const { room } = view;
  const seat = room.seat ?? 0;
  const stalls = html("div", { class: "shop" });
  const open = new AbortController();
  openDialog("Shop", stalls).addEventListener("close", () => open.abort());
  keepDrawn({ ...view, signal: open.signal }, () => {
    const kit = room.state.gear?.[seat] ?? {};
    /** @type {Json[]} */
    const offers = kit.shop;
    const stall = (/** @type {string} */ vendor) => [
      html("h3", {}, capitalised(vendor) || "Market"),
      html(
        "ul",
        {},
        offers.filter((offer) => offer.vendor === vendor).map((offer) => ware(room, kit, offer)),
      ),
    ];
    fill(
      stalls,
      purse(room, seat),
      wages(room, kit),
      [...new Set(offers.map(({ vendor }) => vendor))].flatMap(stall),
    );
  });
}
