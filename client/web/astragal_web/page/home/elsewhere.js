// Between devices: joining by a code that was read out, and carrying a guest over.

import { linkBox } from "../room/share.js";
import { button, field, form, html } from "../shell/dom.js";
import { deviceLink, isGuest } from "../shell/identity.js";
import { openDialog } from "../shell/notices.js";

/** @import { Client } from "../../astragal.js" */

/** @param {(code: string) => unknown} join */
export function codeForm(join) {
  const input = html("input", {
    required: true,
    pattern: String.raw`[\s\-]*([A-Za-z0-9][\s\-]*){6}`,
    title: "A code has six letters and digits.",
    placeholder: "K7PX4M",
    autocomplete: "off",
    autocapitalize: "characters",
    spellcheck: "false",
    enterkeyhint: "go",
  });
  return form(
    { class: "row ends" },
    () => join(input.value),
    field("Room code", input),
    html("button", {}, "Join"),
  );
}

/** @param {Promise<Client>} session @param {() => Promise<unknown>} commitName */
export function deviceButton(session, commitName) {
  async function show() {
    await commitName();
    openDialog(
      "Play on another device",
      html(
        "p",
        {},
        "Open this link there to be the same player, with the same games. Whoever has it can play as you.",
      ),
      linkBox(deviceLink(await session), "Your own link"),
      html("small", {}, "Keep a copy too: Safari forgets a guest after seven days away."),
    );
  }
  const element = button("Play on another device", show, { class: "quiet small link" });
  session.then(
    (client) => (element.hidden = !isGuest(client.player)),
    () => {},
  );
  return element;
}
