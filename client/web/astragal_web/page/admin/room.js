// A room: who sits there, what was said, and what an operator may do.

import { button, field, fill, html, named, panel } from "../shell/dom.js";
import { roomPath } from "../shell/paths.js";
import { get, Problem, request, wordsFor } from "./api.js";
import {
  alertLine,
  ask,
  badge,
  facts,
  heading,
  isPerson,
  item,
  moment,
  playerLink,
  roomLink,
  rows,
  statusBadge,
} from "./parts.js";
import { stepper } from "./steps.js";

/** @import { Json } from "../../astragal.js" */
/** @import { Visit } from "./main.js" */

/** @param {Json} room @param {string} deed @param {Json} body */
const post = (room, deed, body) => request("POST", ["rooms", room.id, deed], { body });

/** @param {Json} room @param {() => void} then */
function announce(room, then) {
  const text = html("input", { required: true, autofocus: true });
  const send = () => post(room, "announce", { text: text.value });
  ask(
    { question: "Tell this room", verb: "Announce", done: "Announced.", send, then, isHarmless: true },
    field("Message, which the record keeps", text),
  );
}

/** @param {Json} room @param {() => void} then */
function adjudicate(room, then) {
  /** @type {Json[]} */
  const seats = room.seats;
  const boxes = seats.map(() => html("input", { type: "checkbox" }));
  const choices = seats.map(
    (seat, number) =>
      seat &&
      html(
        "label",
        { class: "check" },
        boxes[number],
        html("span", {}, `Seat ${number}: `, named(seat.name)),
      ),
  );
  const send = () =>
    post(room, "finish", { winners: boxes.flatMap((box, number) => (box.checked ? [number] : [])) });
  ask(
    { question: "End this game?", verb: "Adjudicate", done: "The game has ended.", send, then },
    html("p", {}, "The result is final. If you tick nobody, nobody wins."),
    seats.some(Boolean) && html("fieldset", {}, html("legend", {}, "Winners"), choices),
  );
}

/** @param {Json} room @param {number} seat @param {() => void} then */
function kick(room, seat, then) {
  const send = () => post(room, "kick", { seat });
  const effect =
    room.status === "waiting" ? " loses the seat." : " resigns, and cannot come back to the game.";
  ask(
    { question: "Kick this player?", verb: "Kick", done: "Kicked.", send, then },
    html("p", {}, html("b", {}, named(room.seats[seat].name)), effect),
  );
}

/** @param {string} id */
function deleteButton(id) {
  const send = () => request("DELETE", ["rooms", id]);
  return button("Delete", () =>
    ask(
      {
        question: "Delete this room?",
        verb: "Delete",
        done: "Deleted.",
        send,
        then: () => location.replace("#find"),
      },
      html("p", {}, html("b", { class: "id" }, id), " and its record are removed for good."),
    ),
  );
}

/** @param {Json} state @param {() => void} reload */
function seatItems({ room, turn }, reload) {
  return room.seats.map((/** @type {Json} */ seat, /** @type {number} */ number) => {
    const who = html(
      "div",
      { class: "wraps" },
      html("span", {}, `Seat ${number}: `, seat ? playerLink(seat) : "empty"),
      room.game === "ur" && badge(["Light", "Dark"][number], ""),
      seat?.bot && badge("Bot", ""),
      turn.includes(number) && badge("To act", "is-playing"),
      room.result?.winners.includes(number) && badge("Won", "is-playing"),
    );
    const mayKick = isPerson(seat) && room.status !== "finished";
    const kicking = button("Kick", () => kick(room, number, reload), {
      class: "small",
      "aria-label": `Kick seat ${number}`,
    });
    return item(html("div", { class: "row spread" }, who, mayKick && kicking));
  });
}

/** All that was said, from the record. @param {Json} room @param {AbortSignal} signal @param {(seq: number) => void} goTo */
async function chatItems(room, signal, goTo) {
  const items = [];
  /** Until play starts, a seat may change hands or its number. @type {Json[]} */
  let seats = [];
  for (let since = 0; since !== null;) {
    const record = await get(["rooms", room.id, "record"], { query: { since }, signal });
    for (const { seq, at, events } of record.updates) {
      for (const { type, seat, name, text } of events) {
        if (type === "seated") seats = Object.assign([...seats], { [seat]: { name } });
        if (type === "started") seats = record.room.seats;
        if (type !== "chat" && type !== "announced") continue;
        const speaker =
          type === "chat"
            ? html("b", {}, playerLink(seats[seat] ?? { name: `Seat ${seat}` }))
            : badge("Announced", "is-waiting");
        const step = button(`Step ${seq}`, () => goTo(seq), { class: "small quiet link", title: moment(at) });
        items.push(
          item(html("div", { class: "row spread" }, html("p", {}, speaker, " ", named(text)), step)),
        );
      }
    }
    since = record.next;
  }
  return items;
}

/** @param {Visit} visit */
export async function roomScreen({ asked, signal, reload }) {
  const id = asked.get("room") ?? "";
  const title = heading(["Room ", html("span", { class: "id" }, id)], reload);
  let view;
  try {
    view = await get(["rooms", id], { signal });
  } catch (error) {
    // A room that is damaged, or whose game this node lacks, can still be deleted.
    if (!(error instanceof Problem && ["internal", "unavailable"].includes(error.code))) throw error;
    return [title, alertLine(error.message), html("div", { class: "wraps" }, deleteButton(id))];
  }

  const { room } = view.state;
  const steps = stepper(view, signal);
  const chat = html("div", { class: "said" }, html("p", { class: "muted" }, "Reading…"));
  chatItems(room, signal, steps.reveal).then(
    (items) => fill(chat, rows(items, "Nothing was said.")),
    (error) => fill(chat, alertLine(wordsFor(error))),
  );
  return [
    title,
    facts({
      Game: room.game,
      Status: statusBadge(room),
      "Last changed": moment(view.at),
      "Opened by": room.parent && roomLink(room.parent),
      "Followed by": room.next && roomLink(room.next),
    }),
    html(
      "div",
      { class: "wraps" },
      button("Announce", () => announce(room, reload)),
      room.status !== "finished" && button("Adjudicate", () => adjudicate(room, reload)),
      deleteButton(room.id),
      html(
        "a",
        { class: "button quiet link", href: roomPath(room.id), target: "_blank", rel: "noopener" },
        "Open its page",
      ),
    ),
    html(
      "div",
      { class: "halves" },
      html(
        "div",
        { class: "column" },
        panel("Seats", "card", rows(seatItems(view.state, reload), "None.")),
        panel("Chat", "card", chat),
      ),
      steps.element,
    ),
  ];
}
