// Starting a game, saving one as a test, and sending what only the world outside a room could.

import { schemaFields } from "../page/generic/schema-form.js";
import { field, fill, form, html } from "../page/shell/dom.js";
import { ownOptions } from "../page/shell/games.js";
import { openDialog, toast } from "../page/shell/notices.js";
import { labelFor } from "../page/shell/wording.js";

/** @import { Json } from "../astragal.js" */
/** @import { GameInfo } from "../page/shell/games.js" */
/** @import { Child } from "../page/shell/dom.js" */
/** @import { Session } from "./session.js" */

/** @param {string} title @param {string} verb @param {(close: () => void) => unknown} submit @param {Child[]} fields */
function openForm(title, verb, submit, ...fields) {
  const send = html("button", { class: "primary" }, verb);
  /** @type {HTMLDialogElement} */
  const dialog = openDialog(
    title,
    form({ class: "stack" }, () => submit(() => dialog.close()), ...fields, send),
  );
  /** @type {HTMLElement | null} */ (dialog.querySelector("input, select, textarea"))?.focus();
}

/** @param {Session} session @param {GameInfo} game */
export function askForGame(session, game) {
  const last = game === session.game ? session.opening : undefined;
  const options = schemaFields({ ...ownOptions(game), default: last?.options });
  const players = html("input", {
    type: "number",
    min: 1,
    max: 64,
    value: last?.players,
    placeholder: "The fewest",
  });
  const seconds = html("input", {
    type: "number",
    min: 1,
    value: last?.options.clock?.initial,
    placeholder: "None",
  });

  /** @param {() => void} close */
  async function start(close) {
    const [before, clock] = [session.opening, seconds.value && { clock: { initial: seconds.valueAsNumber } }];
    await session.start(game.name, { ...options.read(), ...clock }, players.valueAsNumber || null);
    if (session.opening !== before) close();
  }

  const room = html(
    "div",
    { class: "fields" },
    field("Players", players),
    field("Seconds on each clock", seconds),
  );
  openForm(labelFor(game.name), "Start", start, options.element, room);
}

/** @param {Session} session */
export function askToSave(session) {
  const name = html("input", { required: true, maxlength: 100, placeholder: "a tie is a draw" });

  /** @param {() => void} close */
  async function save(close) {
    const { file, text, trouble } = await session.save(name.value);
    if (trouble) return fill(problem, html("pre", {}, trouble.text));
    close();
    openDialog(
      "Saved, and it passes",
      html("p", {}, file),
      html("pre", { class: "code", tabindex: 0 }, text),
    );
  }

  const problem = html("div", { role: "alert" });
  const what = html(
    "p",
    { class: "muted" },
    "It plays up to the step that is shown, and checks what you see there.",
  );
  openForm("Save as a test", "Save", save, what, field("What it shows", name), problem);
}

/** @param {string} title @param {string} example @param {(value: Json) => unknown} send */
export function askForJson(title, example, send) {
  const text = html("textarea", { rows: 3, required: true, placeholder: example, spellcheck: "false" });

  /** @param {() => void} close */
  function submit(close) {
    try {
      send(JSON.parse(text.value));
      close();
    } catch {
      toast(`Write it as JSON, such as ${example}`);
    }
  }

  openForm(title, "Send", submit, field("As JSON", text));
}
