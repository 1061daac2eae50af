// A game that this page cannot draw, or a room that was closed before play.

import { fill, html } from "../shell/dom.js";
import { keepDrawn } from "./view.js";
import { describeResult, describeSeats } from "./words.js";

/** @import { View } from "./view.js" */

/** @param {View} view */
export function otherGameView(view) {
  const { room } = view;
  const element = html("div", { class: "card notice" });
  keepDrawn(view, () => {
    const { game, seats, result } = room.state.room;
    fill(
      element,
      html("p", { class: "eyebrow" }, game),
      html("h1", {}, result ? describeResult(room) : describeSeats(seats)),
      room.state.game && [
        html("p", {}, "This page has no board for this game. Play it on its own page, or in a terminal:"),
        html("pre", {}, `astragal play ${location.href}`),
        html("pre", {}, JSON.stringify(room.state.game, null, 1)),
      ],
    );
  });
  return element;
}
