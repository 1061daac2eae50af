// Opening a room of any game, with a form from its options' schema.

import { described, schemaFields } from "../generic/schema-form.js";
import { button, field, form, html, menu } from "../shell/dom.js";
import { ownOptions } from "../shell/games.js";
import { openDialog } from "../shell/notices.js";
import { labelFor, labelled } from "../shell/wording.js";
import { menuFields, ROOM_MENUS, withDeadline } from "./terms.js";

/** @import { Client, Json, Room } from "../../astragal.js" */
/** @import { GameInfo } from "../shell/games.js" */

/** The game's own options, and whether its gear is kept. @param {GameInfo} game */
export function gameFields(game) {
  const { element, read } = schemaFields(ownOptions(game));
  const keeps = html("input", { type: "checkbox" });
  if (game.kept_catalogue) element.append(html("label", { class: "check" }, keeps, "Bring and keep my gear"));
  return { element, read: () => ({ ...read(), ...(keeps.checked && { kept_gear: true }) }) };
}

/** @param {GameInfo} game @param {(open: (client: Client) => Promise<Room>) => unknown} enter */
export function askForGame(game, enter) {
  const schema = ownOptions(game);
  const [own, terms] = [gameFields(game), menuFields(ROOM_MENUS)];
  const level = menu(game.bot_levels.map(labelled));
  /** @returns {Json} */
  const chosen = () => ({ ...own.read(), ...terms.read() });
  const create = (/** @type {Client} */ client) =>
    client.create(game.name, "start_within" in schema.properties ? chosen() : withDeadline(chosen()));
  const quickplay = (/** @type {Json} */ more) => (/** @type {Client} */ client) =>
    client.quickplay(game.name, { ...chosen(), ...more, listed: true }, { follow: true });

  /** @param {Client} client */
  async function againstBots(client) {
    const room = await create(client);
    if (room.state.room.status === "waiting") await room.act({ type: "start", fill: level.value });
    return room;
  }

  /** @param {string} label @param {(client: Client) => Promise<Room>} open */
  const way = (label, open) => button(label, () => fields.reportValidity() && enter(open));
  /** @type {HTMLFormElement} */
  const fields = form(
    { class: "stack" },
    () => enter(create),
    schema.description && html("p", { class: "muted" }, described(schema)),
    own.element,
    terms.element,
    html("button", { class: "primary" }, "Create room"),
    way("Find a player", quickplay({})),
    game.ladder && way("Find a rated game", quickplay({ rated: true })),
    game.bot_levels.length > 1 && field("Computer’s level", level),
    game.bot_levels.length > 0 && way("Play the computer", againstBots),
  );
  openDialog(labelFor(game.name), fields);
}
