// The operator's console. It shows the screen that the address's fragment names, once it has a token.

import { byId, field, form, html } from "../shell/dom.js";
import { closeDialogs } from "../shell/notices.js";
import { get, hasToken, keepToken, onTokenRefused, wordsFor } from "./api.js";
import { findScreen } from "./find.js";
import { alertLine, heading } from "./parts.js";
import { playerScreen } from "./player.js";
import { roomScreen } from "./room.js";
import { statusScreen } from "./status.js";

/** @import { Child } from "../shell/dom.js" */

/**
 * @typedef {object} Visit
 * @property {URLSearchParams} asked
 * @property {AbortSignal} signal Aborts when the screen is replaced.
 * @property {() => void} reload
 */

const SCREENS = { room: roomScreen, player: playerScreen, find: findScreen };

let shown = new AbortController();

function leaveScreen() {
  shown.abort();
  shown = new AbortController();
  closeDialogs();
  byId("menu").hidden = !hasToken();
  return shown.signal;
}

/** @param {Child[]} parts */
function draw(...parts) {
  const main = byId("main");
  main.replaceChildren(html("div", { class: "screen" }, ...parts));
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1")?.textContent} · Astragal console`;
  /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main.querySelector("h1")).focus({
    preventScroll: true,
  });
}

async function show() {
  if (!hasToken()) return signOut();
  const signal = leaveScreen();
  const asked = new URLSearchParams(location.hash.slice(1));
  const screen = Object.entries(SCREENS).find(([name]) => asked.has(name))?.[1] ?? statusScreen;
  byId("main").ariaBusy = "true";
  try {
    const parts = await screen({ asked, signal, reload: show });
    if (!signal.aborted) draw(...parts);
  } catch (error) {
    const words = wordsFor(error);
    if (!signal.aborted) draw(heading("That did not work", show), alertLine(words));
  }
}

function signOut(why = "") {
  keepToken("");
  leaveScreen();
  const alert = alertLine(why);
  const input = html("input", { type: "password", required: true, autofocus: true, autocomplete: "off" });

  async function signIn() {
    const token = /^(?:bearer\s+)?["']?([\w.-]+)["']?$/i.exec(input.value.trim())?.[1];
    if (!token)
      return alert.replaceChildren("That is not a token. Paste the whole line that the command prints.");
    keepToken(token);
    try {
      await get(["admin", "status"]);
      await show();
    } catch (error) {
      keepToken("");
      alert.replaceChildren(wordsFor(error));
    }
  }

  draw(
    form(
      { class: "card notice" },
      signIn,
      html("h1", {}, "Sign in"),
      html("p", {}, "Make a token with the server’s settings:"),
      html("pre", {}, "astragal token YOU --manage --expires-in 28800"),
      field("Token", input),
      alert,
      html("button", { class: "primary" }, "Sign in"),
    ),
  );
}

onTokenRefused((why) => signOut(`The token was refused. ${why}`));
byId("sign-out").onclick = () => signOut();
addEventListener("hashchange", () => show().then(() => scrollTo(0, 0)));
show();
