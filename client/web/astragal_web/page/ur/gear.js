// Each seat's purse and gear, with the buttons that use one's own.

import { attempt, keepDrawn } from "../room/view.js";
import { nameOf } from "../room/words.js";
import { button, fill, html, named, unseen } from "../shell/dom.js";
import { chargeOf, kindsOf, tierName } from "./catalogue.js";
import { canAct, coins, openShop, purse } from "./shop.js";

/** @import { Json, Room } from "../../astragal.js" */
/** @import { Part } from "../shell/dom.js" */
/** @import { View } from "../room/view.js" */

/** @param {Room} room @param {number} seat @returns {Json} */
const kitOf = (room, seat) => room.state.gear?.[seat] ?? {};

/** Taking an item in hand and starting it are one tap. @param {Room} room @param {Json} charge */
async function use(room, charge) {
  const mustHold = charge.hand && kitOf(room, room.seat ?? 0).hand !== charge.item;
  if (mustHold && !(await attempt(room, { type: "hold", item: charge.item }))) return;
  await attempt(room, { type: "run", charge: charge.key, on: true });
}

/** @param {Room} room @param {Json} kit @param {Json} charge @param {string} name */
function chargeButtons(room, kit, charge, name) {
  const { left, running } = kit.charges[charge.key];
  const price = room.state.catalogue?.extras?.refills?.[charge.key];
  /** @param {Part[]} label @param {() => unknown} press @param {boolean} possible @param {string} key */
  const control = (label, press, possible, key) =>
    button([...label, unseen(` ${name}`)], press, {
      class: "small",
      disabled: !possible || !canAct(room),
      "data-key": `${key} ${charge.key}`,
    });
  const stop = () => attempt(room, { type: "run", charge: charge.key, on: false });
  const refill = () => attempt(room, { type: "refill", charge: charge.key });
  return [
    running && control(["Stop"], stop, true, "run"),
    !running && left > 0 && control(["Use"], () => use(room, charge), true, "run"),
    price !== undefined &&
      left < charge.full &&
      control(["Refill ", coins(price)], refill, kit.money >= price, "refill"),
  ];
}

/** @param {Room} room @param {number} seat @param {Json} kind */
function owned(room, seat, kind) {
  const kit = kitOf(room, seat);
  const name = tierName(kind, kit.levels[kind.key]);
  const charge = chargeOf(room.state, kind);
  const held = kind.item && kit.hand === kind.item;
  return html(
    "li",
    { class: charge && kit.charges[charge.key].running ? "running" : null, title: kind.blurb },
    html("span", { class: "emblem", "aria-hidden": true }, kind.icon),
    html(
      "span",
      { class: "item" },
      html("span", {}, name, held && html("small", {}, " in hand")),
      charge &&
        html("progress", {
          max: charge.full,
          value: kit.charges[charge.key].left,
          "aria-label": `${name}: charge left`,
        }),
    ),
    charge && seat === room.seat && chargeButtons(room, kit, charge, name),
  );
}

/** @param {View} view @param {number} seat */
function belongings(view, seat) {
  const { room } = view;
  const kit = kitOf(room, seat);
  const kinds = kindsOf(room.state).filter(({ key }) => kit.levels[key] > 0);
  const isTempted = canAct(room) && kit.shop.some((/** @type {Json} */ offer) => offer.can_buy);
  const shop = () => button("Shop", () => openShop(view), { class: isTempted ? "small primary" : "small" });
  const owner = html("strong", {}, seat === room.seat ? "Your gear" : named(nameOf(room, seat)));
  return html(
    "div",
    { class: "kit" },
    html("div", { class: "row" }, owner, purse(room, seat), seat === room.seat && shop()),
    kinds.length > 0 &&
      html(
        "ul",
        {},
        kinds.map((kind) => owned(room, seat, kind)),
      ),
  );
}

/** @param {View} view */
export function gearPanel(view) {
  const near = view.room.seat ?? 0;
  const element = html("section", { class: "card gear", "aria-label": "Gear" });
  keepDrawn(view, () => fill(element, belongings(view, near), belongings(view, 1 - near)));
  return element;
}
