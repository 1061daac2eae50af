// The board with the players around it, and the status line. Live play and replays both perform on it.

import { clock } from "../room/clock.js";
import { describeOptions, urRules } from "../room/options.js";
import { onlineDot } from "../room/presence.js";
import { keepDrawn } from "../room/view.js";
import { nameOf, who } from "../room/words.js";
import { fill, html, named, withNames } from "../shell/dom.js";
import { pause } from "../shell/motion.js";
import { announce } from "../shell/notices.js";
import { chip } from "./art.js";
import { Board } from "./board.js";
import { advance } from "./scene.js";
import { describeEvent, describePosition, headline } from "./story.js";

/** @import { RoomEvent } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */
/** @import { Child } from "../shell/dom.js" */
/** @import { Scene } from "./scene.js" */

/** Must match the query in css/ur.css. */
export const upright = matchMedia("(max-width: 700px) and (orientation: portrait)");

/** How long each of these stays up, in milliseconds. They are for reading, so reduced motion keeps them. */
const HOLDS = new Map(Object.entries({ passed: 1100, game_over: 1200, game_started: 500, took_back: 500 }));

const NOT_NEWS = ["rolled", "earned", "game_started"];

export class Stage {
  /** What is happening, large. */
  title = html("strong");
  /** The last thing worth knowing, small. */
  detail = html("span");
  /** Buttons that belong to the moment: a takeback's answer, a replay's controls. */
  controls = html("div", { class: "row controls" });
  /** Laid over the board. */
  curtain = html("div", { class: "curtain" });
  /** The latest capture, rosette or lost turn, until the next plain move. */
  news = "";
  #view;
  #position = html("p", { class: "unseen" });
  #cards;
  #throwSeen = Promise.resolve();

  /** @param {View} view */
  constructor(view) {
    const { room, signal } = (this.#view = view);
    const { options } = room.state.room;
    const near = room.seat ?? 0;
    this.board = new Board(urRules(options), near, upright.matches);
    upright.addEventListener("change", () => this.board.turnTo(upright.matches), { signal });

    this.#cards = [0, 1].map((seat) => {
      const body = html("div", { class: "who" });
      return {
        body,
        card: html("div", { class: `player ${seat === near ? "near" : "far"}` }, body, clock(view, seat)),
      };
    });
    const terms = html("p", { class: "terms" }, describeOptions("ur", options));
    this.status = html(
      "div",
      { class: "status" },
      html("p", {}, this.title, " ", this.detail),
      this.controls,
    );
    const felt = html("div", { class: "felt" }, this.board.element, this.#position, this.curtain);
    this.element = html(
      "div",
      { class: "stage" },
      this.#cards.map(({ card }) => card),
      felt,
      this.status,
      terms,
    );
    keepDrawn(view, () => this.#drawPlayers());
  }

  get scene() {
    return this.board.scene;
  }

  /** @param {Child} title @param {Child} [detail] @param {"yours" | "lost" | ""} [mood] */
  say(title, detail, mood = "") {
    fill(this.title, withNames(title));
    fill(this.detail, withNames(detail));
    this.status.dataset.mood = mood;
  }

  /** @param {Scene} scene */
  show(scene) {
    this.board.draw(scene);
    this.#drawPlayers();
    this.#position.textContent = describePosition(this.#view.room, scene);
  }

  /** Act one event out, at a pace that can be followed. @param {RoomEvent} event */
  async perform(event) {
    const { room } = this.#view;
    const after = advance(this.scene, event);
    const words = describeEvent(room, event, after);
    if (!words) return;
    announce(words);
    if (event.type === "moved") this.news = headline(room, event) ?? "";
    else if (!NOT_NEWS.includes(event.type)) this.news = words;
    if (after === this.scene) return;
    // A computer can move at once, but its throw has to be seen first.
    if (event.type === "moved" && (event.seat !== room.seat || room.state.room.result)) await this.#throwSeen;
    const performance = this.board.perform(event, after);
    if (event.type === "rolled") {
      this.say(event.seat === room.seat ? "Your throw…" : `${who(room, event.seat)} throws…`, this.news);
      this.#drawPlayers();
    } else if (event.type === "moved") {
      fill(this.detail, withNames(this.news));
    }
    await performance;
    this.show(after);
    if (event.type === "rolled") {
      this.say(words, this.news);
      this.#throwSeen = pause(350);
    }
    const hold = HOLDS.get(event.type);
    if (hold) {
      this.say(words, "", event.type === "passed" ? "lost" : "");
      await pause(hold);
    }
  }

  #drawPlayers() {
    const { room } = this.#view;
    const { first_to } = room.state.room.options;
    this.#cards.forEach(({ body, card }, seat) => {
      const wins = this.scene.wins[seat];
      card.classList.toggle("to-move", this.scene.turn === seat);
      fill(
        body,
        chip(seat),
        html("span", { class: "name" }, named(nameOf(room, seat))),
        onlineDot(room, seat),
        seat === room.seat && html("small", {}, "you"),
        first_to > 1 &&
          html(
            "span",
            { class: "wins", role: "img", "aria-label": `${wins} of ${first_to} games won` },
            wins,
          ),
      );
    });
  }
}
