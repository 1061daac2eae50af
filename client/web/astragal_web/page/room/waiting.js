// A room before play: its seats, the invitation, and the tap that takes a seat.

import { AstragalError } from "../../astragal.js";
import { notifyButton } from "../shell/alerts.js";
import { button, fill, form, html, menu, named } from "../shell/dom.js";
import { hasRoomAction } from "../shell/games.js";
import { icon } from "../shell/icons.js";
import { confirmThen, showProblem, showRefusal, toast } from "../shell/notices.js";
import { roomPath, ROOT } from "../shell/paths.js";
import { nameField } from "../shell/session.js";
import { duration, isolated, labelled } from "../shell/wording.js";
import { isTournament } from "../tournament/terms.js";
import { tournamentLink } from "./controls.js";
import { describeOptions } from "./options.js";
import { onlineDot } from "./presence.js";
import { prompts } from "./prompts.js";
import { roomLinkBox } from "./share.js";
import { attempt, keepDrawn } from "./view.js";

/** @import { Room, Seat } from "../../astragal.js" */
/** @import { View } from "./view.js" */

/** @param {View} view */
function seatForm({ client, room, game }) {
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
  const label = isTournament(game) ? "Enter the tournament" : "Take a seat";
  return form({ class: "stack" }, sit, name.element, html("button", { class: "primary" }, label));
}

/** Whoever opened it has left, and so has everyone else. @param {Room} room */
function isWithdrawn({ state: { room }, history }) {
  const wasLeft = history.some(({ events }) => events.some(({ type }) => type === "unseated"));
  return wasLeft && room.leader === null && !room.reserve && !("arranged" in room);
}

/** Nobody leads a match that another room has arranged. @param {View} view */
const leads = ({ client, room }) => room.state.room.leader === client.player && !room.state.room.parent;

/** @param {View} view @param {Seat} taken @param {number} seat */
function kickButton(view, { name, player, bot }, seat) {
  const { client, room, game } = view;
  const { quickplay } = room.state.room;
  if (!leads(view) || player === client.player || bot || quickplay || !hasRoomAction(game, "kick"))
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
  const level = menu(game.bot_levels.map(labelled), undefined, { "aria-label": "Bots’ level" });
  const start = () => attempt(room, { type: "start", fill: level.value });
  return form({ class: "bots" }, start, level, html("button", {}, "Fill with bots"));
}

/** @param {View} view */
function entryWords(view) {
  const { seats } = view.room.state.room;
  const title =
    view.room.seat !== null
      ? "You have entered"
      : leads(view)
        ? "Invite the entrants"
        : "You are invited to a tournament";
  const sooner = leads(view) ? "you start it" : "its organiser starts it";
  return [
    title,
    `${seats.filter(Boolean).length} of ${seats.length} have entered. It begins when it is full, or when ${sooner}.`,
  ];
}

/** @param {View} view */
export function waitingView(view) {
  const { client, room } = view;
  const { game, options, parent, quickplay } = room.state.room;
  const takesEntries = isTournament(view.game);
  // Nobody else can sit down in these.
  const isClosed = Boolean(parent || (quickplay && options.rated));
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

  async function leave() {
    await room.leave().catch(showRefusal);
    location.assign(ROOT);
  }

  async function playComputer() {
    // First, as this room may hold the gear that the next one needs.
    await room.leave();
    const casual = { listed: false, clock: null, start_within: null, rated: false };
    location.assign(roomPath((await client.create(game, { ...options, ...casual, bot: "medium" })).id));
  }

  /** @param {boolean} canSit */
  function words(canSit) {
    if (isWithdrawn(room)) return ["This invitation was withdrawn", "Whoever opened this room has left it."];
    if (wasKicked) return ["You were kicked from this table", "You can stay here to watch."];
    if (takesEntries) return entryWords(view);
    if (canSit) return ["You are invited to play", "Take a seat, or stay here to watch."];
    if (room.seat === null) return ["No seat is free", "The seats are reserved. Stay here to watch."];
    if (parent) return ["Waiting for your opponent", "If they do not come in time, you win."];
    if (isClosed) return ["Looking for a player…", "You will meet someone near your own rating."];
    if (options.listed)
      return ["Looking for a player…", "Your game is in the lobby. You can also send its link to a friend."];
    return ["Invite a friend", "Send this link. Play starts as soon as the seats are full."];
  }

  keepDrawn(view, () => {
    const { seats, reserve, fewest } = room.state.room;
    const isOpen = (/** @type {number} */ seat) =>
      reserve?.[seat] ? reserve[seat] === client.player : !isClosed || room.seat !== null;
    const kicked = room.history.at(-1)?.events.some(({ type }) => type === "kicked");
    wasKicked ||= wasSeated && room.seat === null && Boolean(kicked);
    if (room.seat !== null && !wasSeated && !isClosed) showCode();
    wasSeated = room.seat !== null;
    const isShutOut = wasKicked || isWithdrawn(room);
    const canSit = room.seat === null && !isShutOut && seats.some((taken, seat) => !taken && isOpen(seat));
    [heading.textContent, lead.textContent] = words(canSit);
    sitting.hidden = !canSit;
    invitation.hidden = isClosed || (room.seat === null && !leads(view));
    seatList.hidden = isWithdrawn(room);
    bots.hidden = !leads(view) || options.rated === true || !view.game.bot_levels.length;
    const empty = seats.flatMap((taken, seat) => (taken ? [] : [isOpen(seat)]));
    fill(
      seatList,
      seats.map((taken, seat) => taken && seatRow(view, taken, seat)),
      emptySeats(empty.filter((isFree) => isFree).length, "Free seat", "free seats"),
      emptySeats(empty.filter((isFree) => !isFree).length, "Reserved", "reserved seats"),
    );
    const canStart = leads(view) && seats.filter(Boolean).length >= fewest;
    fill(
      actions,
      canStart && button("Start now", () => attempt(room, { type: "start" }), { class: "primary" }),
      room.seat !== null &&
        game === "ur" &&
        options.listed &&
        !parent &&
        button("Play the computer", () => playComputer().catch(showProblem)),
      room.seat !== null && [notify, !parent && button(takesEntries ? "Withdraw" : "Leave", leave)],
      tournamentLink(room),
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
