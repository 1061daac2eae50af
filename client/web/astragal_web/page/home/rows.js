// Lists of rooms, each a link.

import { html } from "../shell/dom.js";
import { roomPath } from "../shell/paths.js";

/** @import { Attributes, Child } from "../shell/dom.js" */

/** @param {string} id @param {Child} title @param {Child[]} details @param {string} verb @param {Attributes} [attributes] */
export function roomRow(id, title, details, verb, attributes = {}) {
  const parts = details.filter(Boolean).flatMap((part, index) => [index > 0 && " · ", part].flat());
  return html(
    "li",
    {},
    html(
      "a",
      { href: roomPath(id), "data-key": id, ...attributes },
      html("span", {}, html("strong", {}, title), " ", html("small", {}, parts)),
      " ",
      html("span", { class: "verb" }, verb),
    ),
  );
}

/** @param {HTMLElement[]} rows @param {string} [ifNone] */
export const roomList = (rows, ifNone) =>
  rows.length ? html("ul", { class: "rooms" }, rows) : html("p", { class: "muted" }, ifNone);
