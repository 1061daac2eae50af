// What several screens have.

import { button, form, html, named } from "../shell/dom.js";
import { openDialog, toast } from "../shell/notices.js";
import { labelFor, spaced } from "../shell/wording.js";
import { wordsFor } from "./api.js";

/** @import { Json } from "../../astragal.js" */
/** @import { Child } from "../shell/dom.js" */

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} at Unix time. */
export const moment = (at) => MOMENT.format(at * 1000);

/** @param {Record<string, string>} asked */
export const addressOf = (asked) => `#${new URLSearchParams(asked)}`;

/** @param {string} room */
export const roomLink = (room) => html("a", { class: "id", href: addressOf({ room }) }, room);

/** A bot is no player, and has no screen. @param {Json} seat */
export const isPerson = (seat) => Boolean(seat?.player) && !seat.player.startsWith("bot:");

/** @param {Json} seat */
export const playerLink = (seat) =>
  isPerson(seat)
    ? html("a", { href: addressOf({ player: seat.player }) }, named(seat.name ?? seat.player))
    : named(seat.name);

/** @param {Child} title @param {() => void} [reload] */
export const heading = (title, reload) =>
  html(
    "div",
    { class: "row spread" },
    html("h1", { tabindex: -1 }, title),
    reload && button("Refresh", reload, { class: "small" }),
  );

/** It takes no room while it is empty. */
export const alertLine = (words = "") => html("p", { class: "alert", role: "alert" }, words);

/** Labelled values, without those that are missing. @param {Record<string, Child>} values */
export function facts(values, kind = "") {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  const pairs = given.map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));
  return html("dl", { class: `facts ${kind}` }, pairs);
}

/** @param {HTMLElement[]} items @param {string} otherwise */
export const rows = (items, otherwise) =>
  items.length ? html("ul", { class: "rows" }, items) : html("p", { class: "muted" }, otherwise);

/** @param {Child[]} parts */
export const item = (...parts) => html("li", {}, ...parts);

/** @param {string} words @param {string} kind */
export const badge = (words, kind) => html("span", { class: `mark ${kind}` }, words);

/** @param {Json} room */
export function statusBadge({ status, paused, result }) {
  const how = result && result.how !== status ? `: ${spaced(result.how)}` : "";
  return badge(paused ? "Paused" : labelFor(status) + how, `is-${status}`);
}

/** @param {Json} room */
export function roomItem(room) {
  const seated = room.seats.filter(Boolean).map(playerLink);
  return item(
    html("div", { class: "wraps" }, roomLink(room.id), html("b", {}, room.game), statusBadge(room)),
    html("div", { class: "wraps names" }, seated.length ? seated : "Nobody is seated"),
    room.at && html("small", {}, moment(room.at)),
  );
}

/**
 * Ask first. A refusal is shown in the dialog, which keeps what was typed.
 * @param {object} deed
 * @param {string} deed.question
 * @param {string} deed.verb
 * @param {string} deed.done What to say afterwards.
 * @param {() => Promise<unknown>} deed.send
 * @param {() => unknown} deed.then
 * @param {boolean} [deed.isHarmless]
 * @param {Child[]} details
 */
export function ask({ question, verb, done, send, then, isHarmless }, ...details) {
  const alert = alertLine();
  const cancel = button("Cancel", () => dialog.close(), { autofocus: !isHarmless });
  const agree = html("button", { class: isHarmless ? "primary" : "danger" }, verb);
  const sheet = form(
    { class: "question" },
    submit,
    ...details,
    alert,
    html("div", { class: "row" }, cancel, agree),
  );
  const dialog = openDialog(question, sheet);

  async function submit() {
    if (sheet.ariaBusy) return;
    sheet.ariaBusy = "true";
    try {
      await send();
      dialog.close();
      toast(done);
      then();
    } catch (error) {
      if (dialog.open) alert.replaceChildren(wordsFor(error));
      else toast(wordsFor(error));
    }
    sheet.ariaBusy = null;
  }
}
