import { button, fill, form, html, named, panel } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { toast } from "../shell/notices.js";
import { isolated } from "../shell/wording.js";
import { attempt, onUpdate } from "./view.js";
import { nameOf } from "./words.js";

/** @import { RoomEvent } from "../../astragal.js" */
/** @import { View } from "./view.js" */

const MOST_LINES = 200;

/** The chat, and for while it is out of sight a button that leads there and counts what is unread. @param {View} view */
export function chatPanel(view) {
  const { room } = view;
  let [isInSight, unread] = [false, 0];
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
      if (isInSight || event.seat === room.seat) continue;
      showUnread(unread + 1);
      toast(html("span", { class: "excerpt" }, `${isolated(nameOf(room, event.seat))}: ${event.text}`));
    }
  });

  /** @param {number} count */
  function showUnread(count) {
    unread = count;
    opener.ariaLabel = count ? `Chat: ${count} unread` : "Chat";
    fill(opener, icon("chat"), count > 0 && html("span", { class: "badge" }, count));
  }

  function open() {
    element.scrollIntoView({ block: "nearest" });
    lines.focus({ preventScroll: true });
  }

  const opener = button("", open, { class: "square" });
  const watcher = new IntersectionObserver(
    (entries) => {
      isInSight = entries[entries.length - 1].intersectionRatio > 0.8;
      opener.hidden = isInSight;
      if (isInSight) showUnread(0);
    },
    { threshold: 0.8 },
  );
  watcher.observe(lines);
  view.signal.addEventListener("abort", () => watcher.disconnect());
  showUnread(0);

  const submit = html("button", { class: "square", "aria-label": "Send" }, icon("send"));
  const element = panel(
    "Chat",
    "card chat",
    lines,
    room.seat !== null && form({ class: "row" }, send, input, submit),
  );
  return { element, opener };
}
