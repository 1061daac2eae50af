// Ways of telling the player something.

import { AstragalError } from "../../astragal.js";
import { button, byId, fill, html } from "./dom.js";
import { icon } from "./icons.js";
import { ROOT } from "./paths.js";

/** @import { Child } from "./dom.js" */

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {HTMLElement} region @param {string} text @param {number} seconds */
function post(region, text, seconds) {
  const line = html("p", {}, text);
  region.append(line);
  setTimeout(() => line.remove(), seconds * 1000);
}

/** Say it to a screen reader. @param {string} text */
export const announce = (text) => post(byId("announcements"), text, 30);

/** @param {string} text */
export function toast(text) {
  const region = byId("toasts");
  // An open dialog covers everything outside it, and hides it from screen readers.
  (document.querySelector("dialog[open]") ?? document.body).append(region);
  if (region.childElementCount > 2) region.firstElementChild?.remove();
  post(region, text, 5);
}

/** Show why a request failed. A `stale` one is only a second tap. @param {unknown} error */
export function showRefusal(error) {
  if (!(error instanceof AstragalError)) throw error;
  if (error.code !== "stale") toast(capitalised(error.message));
}

/** Replace the page with a dead end and a way out of it. @param {string} title @param {string} text */
export function showNotice(title, text) {
  document.title = `${title} · Astragal`;
  const home = html("a", { class: "button primary", href: ROOT }, "Go to the start page");
  fill(byId("main"), html("div", { class: "card notice" }, html("h1", {}, title), html("p", {}, text), home));
}

function showDeadLink() {
  showNotice("This link leads nowhere", "The room has expired, or part of the link is missing.");
}

/** @param {unknown} error */
export function showProblem(error) {
  if (!(error instanceof AstragalError)) throw error;
  if (error.code === "no_room") showDeadLink();
  else if (error.code === "unauthorized")
    showNotice("Sign in to play here", `${capitalised(error.message)}.`);
  else if (error.code === "forbidden") showNotice("You cannot enter", `${capitalised(error.message)}.`);
  else showNotice("That did not work", `${capitalised(error.message)}.`);
}

/** @param {string} title @param {Child[]} children */
export function openDialog(title, ...children) {
  const close = button(icon("close"), () => dialog.close(), { class: "quiet square", "aria-label": "Close" });
  /** @type {HTMLDialogElement} */
  const dialog = html(
    "dialog",
    {
      "aria-label": title,
      onclick: (event) => event.target === dialog && dialog.close(),
      onclose: () => {
        document.body.append(byId("toasts"));
        dialog.remove();
      },
    },
    html(
      "div",
      { class: "sheet" },
      html("div", { class: "sheet-title" }, html("h2", {}, title), close),
      ...children,
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Ask before something that cannot be undone. @param {string} question @param {string} verb @param {() => unknown} then */
export function confirmThen(question, verb, then) {
  const agree = () => {
    dialog.close();
    then();
  };
  const cancel = button("Cancel", () => dialog.close(), { autofocus: true });
  const dialog = openDialog(
    question,
    html("div", { class: "row" }, cancel, button(verb, agree, { class: "danger" })),
  );
}
