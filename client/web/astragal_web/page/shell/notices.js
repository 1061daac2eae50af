// Ways of telling the player something.

import { AstragalError } from "../../astragal.js";
import { button, byId, fill, html, topmost } from "./dom.js";
import { icon } from "./icons.js";
import { ROOT, roomPath } from "./paths.js";
import "./taps.js";
import { plainly } from "./wording.js";

/** @import { Child } from "./dom.js" */

/** @param {HTMLElement} region @param {Child} text @param {number} seconds */
function post(region, text, seconds) {
  const line = html("p", {}, text);
  region.append(line);
  setTimeout(() => line.remove(), seconds * 1000);
}

/** Say it to a screen reader. @param {string} text */
export const announce = (text) => post(byId("announcements"), text, 30);

/** @param {Child} text */
export function toast(text) {
  const region = byId("toasts");
  topmost().append(region);
  // One at a time, over the masthead: a stack would reach the clocks.
  region.replaceChildren();
  post(region, text, 5);
}

/** Show why a request failed. A `stale` one is only a second tap. @param {unknown} error */
export function showRefusal(error) {
  if (!(error instanceof AstragalError)) throw error;
  const holder = error.reason === "gear_in_use" && / in room (\w+)/.exec(error.message)?.[1];
  if (holder) showGearInUse(holder);
  else if (error.code !== "stale") toast(plainly(error));
}

/** @param {string} room */
function showGearInUse(room) {
  openDialog(
    "Your gear is in use",
    html("p", {}, "It can be in one game at a time. Finish or leave the one that has it."),
    html("a", { class: "button primary", href: roomPath(room) }, "Go to that game"),
  );
}

/** Replace the page with a dead end and a way out of it. @param {string} title @param {string} text */
export function showNotice(title, text) {
  closeDialogs();
  document.title = `${title} · Astragal`;
  const home = html("a", { class: "button primary", href: ROOT }, "Go to the start page");
  fill(byId("main"), html("div", { class: "card notice" }, html("h1", {}, title), html("p", {}, text), home));
}

function showDeadLink() {
  showNotice(
    "This link leads nowhere",
    "The room has expired or was deleted, or part of the link is missing.",
  );
}

/** @param {unknown} error */
export function showProblem(error) {
  if (!(error instanceof AstragalError)) throw error;
  if (error.code === "no_room") showDeadLink();
  else if (error.code === "unauthorized") showNotice("Sign in to play here", `${plainly(error)}.`);
  else if (error.code === "forbidden") showNotice("You cannot enter", `${plainly(error)}.`);
  else showNotice("That did not work", `${plainly(error)}.`);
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

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** Ask before something that cannot be undone. @param {string} question @param {string} verb @param {() => unknown} then @param {Child[]} details */
export function confirmThen(question, verb, then, ...details) {
  const agree = () => {
    dialog.close();
    then();
  };
  const cancel = button("Cancel", () => dialog.close(), { autofocus: true });
  const dialog = openDialog(
    question,
    ...details,
    html("div", { class: "row" }, cancel, button(verb, agree, { class: "danger" })),
  );
}
