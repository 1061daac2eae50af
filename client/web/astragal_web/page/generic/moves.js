// What a player can do: buttons for the actions that the game lists, or else a form for each of its actions.

import { attempt, onUpdate } from "../room/view.js";
import { seatNames } from "../room/words.js";
import { button, fill, form, html, isUsingKeys, unseen } from "../shell/dom.js";
import { actionType, ownActions } from "../shell/games.js";
import { showRefusal } from "../shell/notices.js";
import { labelFor } from "../shell/wording.js";
import { picker } from "./picker.js";
import { inWords } from "./readable.js";
import { described, schemaFields } from "./schema-form.js";

/** @import { Action, Json } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */
/** @import { Child } from "../shell/dom.js" */

/** More actions of one type than this, each of several parts, are put together part by part. */
const MOST_BUTTONS = 12;

/** @param {Json} action */
const fieldsOf = (action) => Object.fromEntries(Object.entries(action).filter(([name]) => name !== "type"));

/** @param {Json | undefined} schema @param {string} type @param {Child[]} controls */
const section = (schema, type, ...controls) =>
  html(
    "div",
    { class: "action", role: "group", "aria-label": labelFor(type) },
    schema?.description && html("small", {}, described(schema)),
    ...controls,
  );

/** @param {View} view @param {Action[]} actions All of one type. */
function buttons({ room }, actions) {
  const label = labelFor(actions[0].type);
  const play = (/** @type {Action} */ action) => attempt(room, action);
  const words = (/** @type {unknown} */ value, key = "") => inWords(value, seatNames(room), key);
  const varying = Object.keys(fieldsOf(actions[0])).filter((name) =>
    actions.some((action) => JSON.stringify(action[name]) !== JSON.stringify(actions[0][name])),
  );
  const hasParts = varying.length > 1 || varying.some((name) => Array.isArray(actions[0][name]));
  if (hasParts && actions.length > MOST_BUTTONS) return picker(actions, varying, words, play);

  /** @param {Action} action */
  function offer(action) {
    const shown = Object.entries(fieldsOf(action)).filter(
      ([name]) => !varying.length || varying.includes(name),
    );
    const detail = shown.length === 1 ? words(shown[0][1], shown[0][0]) : words(Object.fromEntries(shown));
    const text = actions.length > 1 ? [unseen(`${label} `), detail] : `${label} ${detail}`.trim();
    return button(text, () => play(action), { class: "primary" });
  }

  return html("div", { class: "offers" }, actions.length > 1 && html("b", {}, label), actions.map(offer));
}

/** @param {View} view @param {Json} schema */
function actionForm({ room, game }, schema) {
  const type = actionType(schema);
  const { element, read } = schemaFields(schema, game.actions.$defs);
  const submit = html("button", { class: "primary" }, labelFor(type));
  return section(
    schema,
    type,
    form({ class: "stack" }, () => attempt(room, read()), element, submit),
  );
}

/** @param {View} view */
export function movesPanel(view) {
  const { room, game, signal } = view;
  const schemas = ownActions(game);
  const element = html("fieldset", { class: "card moves", "aria-label": "Your actions", tabindex: -1 });
  let shown = "";
  let latest = 0;

  /** @param {Action[] | null} actions */
  function draw(actions) {
    if (shown === JSON.stringify(actions)) return;
    shown = JSON.stringify(actions);
    const hadFocus = element.contains(document.activeElement);
    const types = [...new Set(actions?.map(({ type }) => type))];
    /** @param {string} type */
    const offers = (type) =>
      section(
        schemas.find((schema) => actionType(schema) === type),
        type,
        buttons(view, actions?.filter((action) => action.type === type) ?? []),
      );
    const sections = actions ? types.map(offers) : schemas.map((schema) => actionForm(view, schema));
    // Buttons that look the same may stand for other actions, so the old ones never stay.
    element.replaceChildren(...sections);
    if (!sections.length) fill(element, html("p", { class: "muted" }, "Nothing for you to do just now."));
    if (hadFocus && isUsingKeys()) (element.querySelector("button") ?? element).focus();
  }

  async function refresh() {
    const { status, paused, seats } = room.state.room;
    element.hidden = room.seat === null || status !== "playing" || paused || Boolean(seats[room.seat]?.bot);
    if (element.hidden || shown === "null") return;
    const request = ++latest;
    element.ariaBusy = "true";
    const actions = await room.legal().catch((error) => signal.aborted || showRefusal(error));
    if (request !== latest || actions === true) return;
    element.ariaBusy = "false";
    draw(actions === undefined ? [] : actions);
  }

  onUpdate(view, ({ events }) => events.some(({ type }) => type === "chat") || refresh());
  refresh();
  return element;
}
