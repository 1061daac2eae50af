// Each seat's purse and gear, with the buttons that use one's own.

import { attempt, keepDrawn, onUpdate } from "../room/view.js";
import { nameOf } from "../room/words.js";
import { button, fill, html, named, unseen } from "../shell/dom.js";
import { counting } from "../shell/wording.js";
import { chargeOf, kindsOf, pay, tierName, turnsOf } from "./catalogue.js";
import { canAct, coins, openShop, purse } from "./shop.js";

/** @import { Json, Room, RoomEvent, State } from "../../astragal.js" */
/** @import { Part } from "../shell/dom.js" */
/** @import { View } from "../room/view.js" */

/** @param {Room} room @param {number} seat @returns {Json} */
const kitOf = (room, seat) => room.state.gear?.[seat] ?? {};

/**
 * Taking an item in hand and starting it are one tap. Both are queued at once, so no move comes between them.
 * @param {Room} room @param {Json} charge
 */
function use(room, charge) {
  const mustHold = charge.hand && kitOf(room, room.seat ?? 0).hand !== charge.item;
  if (mustHold) attempt(room, { type: "hold", item: charge.item });
  return attempt(room, { type: "run", charge: charge.key, on: true });
}

/** @param {Room} room @param {Json} kit @param {Json} charge */
function turnsLeft({ state }, kit, charge) {
  const turns = turnsOf(state, kit.levels, charge, kit.charges[charge.key].left);
  return turns < Infinity ? `${counting(turns, "turn")} left` : "";
}

/** @param {Room} room @param {Json} kit @param {Json} kind */
function chargeButtons(room, kit, kind) {
  const charge = chargeOf(room.state, kind);
  if (!charge) return null;
  const name = tierName(kind, kit.levels[kind.key]);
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
  return html(
    "div",
    { class: running ? "charge running" : "charge", title: name },
    html("span", { class: "emblem", "aria-hidden": true }, kind.icon || name[0]),
    html("small", {}, turnsLeft(room, kit, charge)),
    running && control(["Stop"], stop, true, "run"),
    !running && left > 0 && control(["Use"], () => use(room, charge), true, "run"),
    price !== undefined &&
      left < charge.full &&
      control(["Refill ", coins(price)], refill, kit.money >= price, "refill"),
  );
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
    charge && html("small", {}, turnsLeft(room, kit, charge)),
  );
}

/** @param {Room} room @param {number} seat */
const ownedKinds = (room, seat) => kindsOf(room.state).filter(({ key }) => kitOf(room, seat).levels[key] > 0);

/** @param {Room} room @param {number} seat */
function belongings(room, seat) {
  const owner = html("strong", {}, seat === room.seat ? "Your gear" : named(nameOf(room, seat)));
  const items = ownedKinds(room, seat).map((kind) => owned(room, seat, kind));
  return html(
    "div",
    { class: "kit" },
    html("div", { class: "row" }, owner, purse(room, seat)),
    items.length > 0 && html("ul", {}, items),
  );
}

/** @param {State} before @param {RoomEvent} move @param {RoomEvent} earned Its money is what fitted in the purse. */
function describeEarning(before, { seat, rosette, captures, to }, { money, rep }) {
  const kit = before.gear?.[seat] ?? {};
  const deeds = [rosette && "rosette", captures && "capture", to === "home" && "home"].filter(Boolean);
  const wasFilled = kit.money + money >= before.game.purse[seat];
  const lost = wasFilled ? deeds.reduce((sum, deed) => sum + pay(before, kit, deed), -money) : 0;
  const gain = `Earned ${counting(money, "coin")}, ${rep} reputation`;
  return lost > 0 ? `${gain}. Purse full: ${lost} lost` : gain;
}

/** `bar` has a player's own purse and buttons, and stays on the screen; `kits` lists what both own. @param {View} view */
export function gearPanel(view) {
  const { room } = view;
  const near = room.seat ?? 0;
  const bar = html("div", {
    class: "gear-bar",
    role: "group",
    "aria-label": "Your gear",
    hidden: room.seat === null,
  });
  const kits = html("section", { class: "card gear", "aria-label": "Gear" });
  let [before, news] = [room.state, ""];

  onUpdate(view, ({ events }) => {
    const [move, earned] = ["moved", "earned"].map((type) => events.find((event) => event.type === type));
    if (move?.seat === room.seat) news = earned ? describeEarning(before, move, earned) : "";
    before = room.state;
  });
  keepDrawn(view, () => {
    const kit = kitOf(room, near);
    const isTempted = canAct(room) && kit.shop.some((/** @type {Json} */ offer) => offer.can_buy);
    const shop = button("Shop", () => openShop(view), { class: isTempted ? "small primary" : "small" });
    fill(
      bar,
      html("div", { class: "row" }, purse(room, near), html("small", { class: "item earning" }, news), shop),
      ownedKinds(room, near).map((kind) => chargeButtons(room, kit, kind)),
    );
    fill(kits, belongings(room, near), belongings(room, 1 - near));
  });
  return { bar, kits };
}
