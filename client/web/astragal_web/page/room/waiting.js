// A room before play: its seats, the invitation, and the tap that takes a seat.

import { AstragalError } from "../../astragal.js";
import { notifyButton } from "../shell/alerts.js";
import { button, fill, form, html, named } from "../shell/dom.js";
import { hasRoomAction } from "../shell/games.js";
import { icon } from "../shell/icons.js";
import { confirmThen, showRefusal, toast } from "../shell/notices.js";
import { ROOT, roomPath } from "../shell/paths.js";
import { nameField } from "../shell/session.js";
import { labelFor } from "../shell/wording.js";
import { onlineDot } from "./presence.js";
import { prompts } from "./prompts.js";
import { roomLinkBox } from "./share.js";
import { attempt, keepDrawn } from "./view.js";
import { describeOptions, duration, isolated } from "./words.js";

/** @import { Json, Room, Seat } from "../../astragal.js" */
/** @import { View } from "./view.js" */

/** @param {View} view */
function seatForm({ client, room }) {
  const name = nameField(Promise.resolve(client));
  async function sit() {
    try {
      await name.commit();
      await client.join(room.id, { as: "player" });
    } catch (error) {
      const tooLate = error instanceof AstragalError && error.code === "room_full";
      if (tooLate) toast("The room is full, so you are watching.");
      else showRefusal(error);
    }
  }
  return form({ class: "stack" }, sit, name.element, html("button", { class: "primary" }, "Take a seat"));
}

/** Whoever opened it has left, and so has everyone else. @param {Room} room */
function isWithdrawn({ state: { room }, history }) {
  const wasLeft = history.some(({ events }) => events.some(({ type }) => type === "unseated"));
  return wasLeft && room.leader === null && !room.reserve && !("arranged" in room);
}

/** @param {View} view @param {Seat} taken @param {number} seat */
function kickButton({ client, room, game }, { name, player, bot }, seat) {
  const { leader, quickplay } = /** @type {Json} */ (room.state.room);
  if (leader !== client.player || player === leader || bot || quickplay || !hasRoomAction(game, "kick"))
    return null;
  const kick = () => room.state.room.seats[seat]?.player === player && attempt(room, { type: "kick", seat });
  const ask = () => confirmThen(`Kick ${isolated(name)} out?`, "Kick", kick);
  return button(icon("close"), ask, {
    class: "quiet square",
    "aria-label": `Kick ${name}`,
    "data-key": player,
  });
}

/** @param {View} view @param {Seat} taken @param {number} seat */
function seatRow(view, taken, seat) {
  const isOwn = seat === view.room.seat;
  return html(
    "li",
    {},
    onlineDot(view.room, seat),
    named(taken.name),
    isOwn && html("small", {}, "you"),
    kickButton(view, taken, seat),
  );
}

/** @param {number} count @param {string} one @param {string} several */
const emptySeats = (count, one, several) =>
  count > 0 && html("li", { class: "empty" }, count > 1 ? `${count} ${several}` : one);

/** @param {View} view */
function botsForm({ room, game }) {
  const level = html(
    "select",
    { "aria-label": "Bots’ level" },
    game.bot_levels.map((value) => html("option", { value }, labelFor(value))),
  );
  const start = () => attempt(room, { type: "start", fill: level.value });
  return form({ class: "bots" }, start, level, html("button", {}, "Fill with bots"));
}

/** @param {View} view */
export function waitingView(view) {
  const { client, room } = view;
  const { game, options } = room.state.room;
  const [heading, lead, seatList, actions] = [
    html("h1"),
    html("p"),
    html("ul", { class: "seats" }),
    html("div", { class: "row" }),
  ];
  const code = html("p", { class: "code" });
  const [sitting, bots, notify] = [seatForm(view), botsForm(view), notifyButton()];
  const closing =
    options.start_within && `The seats must fill within ${duration(options.start_within)} of its opening.`;
  const invitation = html(
    "div",
    { class: "stack" },
    roomLinkBox(room),
    code,
    closing && html("small", {}, closing),
  );
  let [wasSeated, wasKicked] = [false, false];

  async function showCode() {
    // It is refused if play has started meanwhile.
    const letters = await room.code().catch(() => "");
    fill(code, letters && ["Or tell them the code ", html("b", {}, letters)]);
  }

  async function leave(destination = ROOT) {
    await room.leave().catch(showRefusal);
    location.assign(destination);
  }

  async function playComputer() {
    const other = await client
      .create(game, { ...options, bot: "medium", listed: false, clock: null, start_within: null })
      .catch(showRefusal);
    if (other) leave(roomPath(other.id));
  }

  /** @param {boolean} canSit */
  function words(canSit) {
    if (isWithdrawn(room)) return ["This invitation was withdrawn", "Whoever opened this room has left it."];
    if (wasKicked) return ["You were kicked from this table", "You can stay here to watch."];
    if (canSit) return ["You are invited to play", "Take a seat, or stay here to watch."];
    if (room.seat === null) return ["No seat is free", "The seats are reserved. Stay here to watch."];
    if (options.listed)
      return ["Looking for a player…", "Your game is in the lobby. You can also send its link to a friend."];
    return ["Invite a friend", "Send this link. Play starts as soon as the seats are full."];
  }

  keepDrawn(view, () => {
    const { seats, reserve, fewest, leader } = room.state.room;
    const isOpen = (/** @type {number} */ seat) => [null, client.player].includes(reserve?.[seat] ?? null);
    const kicked = room.history.at(-1)?.events.some(({ type }) => type === "kicked");
    wasKicked ||= wasSeated && room.seat === null && Boolean(kicked);
    if (room.seat !== null && !wasSeated) showCode();
    wasSeated = room.seat !== null;
    const isShutOut = wasKicked || isWithdrawn(room);
    const canSit = room.seat === null && !isShutOut && seats.some((taken, seat) => !taken && isOpen(seat));
    [heading.textContent, lead.textContent] = words(canSit);
    sitting.hidden = !canSit;
    invitation.hidden = room.seat === null;
    seatList.hidden = isWithdrawn(room);
    bots.hidden = leader !== client.player || !view.game.bot_levels.length;
    const empty = seats.flatMap((taken, seat) => (taken ? [] : [isOpen(seat)]));
    fill(
      seatList,
      seats.map((taken, seat) => taken && seatRow(view, taken, seat)),
      emptySeats(empty.filter((isFree) => isFree).length, "Free seat", "free seats"),
      emptySeats(empty.filter((isFree) => !isFree).length, "Reserved", "reserved seats"),
    );
    const canStart = leader === client.player && seats.filter(Boolean).length >= fewest;
    fill(
      actions,
      canStart && button("Start now", () => attempt(room, { type: "start" }), { class: "primary" }),
      room.seat !== null && game === "ur" && options.listed && button("Play the computer", playComputer),
      room.seat !== null && [notify, button("Leave", () => leave())],
      isShutOut && html("a", { class: "button primary", href: ROOT }, "Go to the start page"),
    );
  });

  const terms = html(
    "p",
    { class: "eyebrow" },
    game === "ur" && "Ur · ",
    describeOptions(game, options, view.game),
  );
  return html(
    "div",
    { class: "card notice waiting" },
    terms,
    heading,
    lead,
    prompts(view),
    invitation,
    seatList,
    sitting,
    bots,
    actions,
  );
}
