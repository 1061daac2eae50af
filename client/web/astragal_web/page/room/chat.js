import { form, html, named, panel } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { toast } from "../shell/notices.js";
import { attempt, onUpdate } from "./view.js";
import { isolated, nameOf } from "./words.js";

/** @import { RoomEvent } from "../../astragal.js" */
/** @import { View } from "./view.js" */

const MOST_LINES = 200;

/** @param {View} view */
export function chatPanel(view) {
  const { room } = view;
  const empty = room.seat === null ? "The players have said nothing yet." : "Say hello.";
  const lines = html("div", {
    class: "lines",
    role: "log",
    "aria-label": "Chat",
    tabindex: 0,
    "data-empty": empty,
  });
  const input = html("input", {
    maxlength: 500,
    "aria-label": "Chat message",
    autocomplete: "off",
    enterkeyhint: "send",
  });

  /** @param {RoomEvent} event */
  function add({ seat, text }) {
    lines.append(html("p", {}, html("strong", {}, named(nameOf(room, seat))), " ", named(text)));
    if (lines.childElementCount > MOST_LINES) lines.firstElementChild?.remove();
    requestAnimationFrame(() => (lines.scrollTop = lines.scrollHeight));
  }

  async function send() {
    const text = input.value.trim();
    input.value = "";
    if (text && !(await attempt(room, { type: "chat", text }))) input.value ||= text;
  }

  const isChat = (/** @type {RoomEvent} */ event) => event.type === "chat";
  room.history
    .flatMap(({ events }) => events.filter(isChat))
    .slice(-MOST_LINES)
    .forEach(add);
  onUpdate(view, ({ events }) => {
    for (const event of events.filter(isChat)) {
      add(event);
      const outOfSight = lines.getBoundingClientRect().bottom > innerHeight;
      if (outOfSight && event.seat !== room.seat)
        toast(`${isolated(nameOf(room, event.seat))}: ${event.text}`);
    }
  });

  const submit = html("button", { class: "square", "aria-label": "Send" }, icon("send"));
  return panel("Chat", "card chat", lines, room.seat !== null && form({ class: "row" }, send, input, submit));
}
