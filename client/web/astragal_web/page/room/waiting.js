// A room before play: its seats, the invitation, and the tap that takes a seat.

import { AstragalError } from "../../astragal.js";
import { button, fill, form, html, named } from "../shell/dom.js";
import { showRefusal, toast } from "../shell/notices.js";
import { ROOT, roomPath } from "../shell/paths.js";
import { nameField } from "../shell/session.js";
import { onlineDot } from "./presence.js";
import { forgetRoom } from "./recent.js";
import { linkBox } from "./share.js";
import { attempt, keepDrawn } from "./view.js";
import { describeOptions } from "./words.js";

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
  const [sitting, invitation] = [seatForm(view), linkBox()];

  async function leave(destination = ROOT) {
    await room.leave().catch(showRefusal);
    forgetRoom(room.id);
    location.assign(destination);
  }

  async function playComputer() {
    const other = await client
      .create(game, { ...options, bot: "medium", listed: false, clock: null })
      .catch(showRefusal);
    if (other) leave(roomPath(other.id));
  }

  /** @param {boolean} canSit */
  function words(canSit) {
    if (canSit) return ["You are invited to play", "Take a seat, or stay here to watch."];
    if (room.seat === null) return ["No seat is free", "The seats are reserved. Stay here to watch."];
    if (options.listed)
      return ["Looking for a player…", "Your game is in the lobby. You can also send its link to a friend."];
    return ["Invite a friend", "Send this link. Play starts as soon as the seats are full."];
  }

  keepDrawn(view, () => {
    const { seats, reserve, fewest, leader } = room.state.room;
    const isOpen = (/** @type {number} */ seat) => [null, client.player].includes(reserve?.[seat] ?? null);
    const canSit = room.seat === null && seats.some((taken, seat) => !taken && isOpen(seat));
    [heading.textContent, lead.textContent] = words(canSit);
    sitting.hidden = !canSit;
    invitation.hidden = room.seat === null;
    fill(
      seatList,
      seats.map((taken, seat) =>
        taken
          ? html(
              "li",
              {},
              onlineDot(room, seat),
              named(taken.name),
              seat === room.seat && html("small", {}, "you"),
            )
          : html("li", { class: "empty" }, isOpen(seat) ? "Free seat" : "Reserved"),
      ),
    );
    const canStart = leader === client.player && seats.filter(Boolean).length >= fewest;
    fill(
      actions,
      canStart && button("Start now", () => attempt(room, { type: "start" }), { class: "primary" }),
      room.seat !== null && game === "ur" && options.listed && button("Play the computer", playComputer),
      room.seat !== null && button("Leave", () => leave()),
    );
  });

  const terms = html("p", { class: "eyebrow" }, game === "ur" && "Ur · ", describeOptions(game, options));
  return html(
    "div",
    { class: "card notice waiting" },
    terms,
    heading,
    lead,
    invitation,
    seatList,
    sitting,
    actions,
  );
}
