// The moves that the server offers, marked on the board, to be chosen by tap or by key.

import { isSpokenFor, isUsingKeys, svg } from "../shell/dom.js";
import { arrowhead } from "./art.js";
import { polyline, translate } from "./geometry.js";
import { describeMove } from "./story.js";

/** @import { Board } from "./board.js" */
/** @import { Point } from "./geometry.js" */
/** @import { Move } from "./scene.js" */

/** @type {Record<string, number>} */
const ARROW_KEYS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** @param {Point} from @param {Point} to @param {number} distance */
function towards(from, to, distance) {
  const share = distance / Math.hypot(to.x - from.x, to.y - from.y);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** A bowed arrow, so that several along one row stay apart. @param {Point} from @param {Point} to */
function leap(from, to) {
  const bow = {
    x: (from.x + to.x) / 2 + (to.y - from.y) * 0.22,
    y: (from.y + to.y) / 2 - (to.x - from.x) * 0.22,
  };
  const [start, end] = [towards(from, bow, 40), towards(to, bow, 27)];
  const d = `M${polyline([start])}Q${polyline([bow, end])}`;
  return svg(
    "g",
    { class: "leap" },
    svg("path", { class: "halo", d }),
    svg("path", { class: "shaft", d }),
    arrowhead("head", bow, end),
  );
}

export class MovePicker {
  #board;
  #choose;
  /** @type {Move[]} */
  #moves = [];

  /** @param {Board} board @param {(move: Move) => void} choose @param {AbortSignal} signal */
  constructor(board, choose, signal) {
    this.#board = board;
    this.#choose = choose;
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  /** @param {Move[]} moves */
  offer(moves) {
    if (JSON.stringify(moves) === JSON.stringify(this.#moves)) return;
    this.#moves = moves;
    this.draw();
  }

  draw() {
    const markers = this.#moves.map((move) => this.#marker(move));
    this.#board.overlay.replaceChildren(...markers);
    if (isUsingKeys() && document.activeElement === document.body) markers[0]?.focus();
  }

  /** @param {Move} move */
  #marker(move) {
    const path = this.#board.path(this.#board.layout.near, move.from, move.to);
    const [from, to] = [path[0], path[path.length - 1]];
    const target = (/** @type {Point} */ at) =>
      svg("circle", { class: "target", r: 50, transform: translate(at) });
    return svg(
      "g",
      {
        class: move.captures ? "move captures" : "move",
        role: "button",
        tabindex: 0,
        "aria-label": `Move ${describeMove(move)}`,
        // After a rosette, the second half of a double click could land on a new offer.
        onclick: (event) => event.detail < 2 && this.#choose(move),
      },
      path.slice(1, -1).map((step) => svg("circle", { class: "step", r: 9, transform: translate(step) })),
      svg("circle", { class: "landing", r: move.captures ? 40 : 34, transform: translate(to) }),
      leap(from, to),
      svg(
        "g",
        { transform: translate(from) },
        svg("circle", { class: "glow", r: 42 }),
        svg("circle", { class: "ring", r: 39 }),
      ),
      target(from),
      target(to),
    );
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (isSpokenFor(event)) return;

    const markers = /** @type {SVGElement[]} */ ([...this.#board.overlay.children]);
    const focused = markers.findIndex((marker) => marker === document.activeElement);
    // In a list the arrows scroll. Anywhere else, as on the button that opened a dialog, they are ours.
    const isFree = !document.activeElement?.matches(".lines");
    if (event.key in ARROW_KEYS && markers.length && isFree) {
      markers.at(focused < 0 ? 0 : (focused + ARROW_KEYS[event.key]) % markers.length)?.focus();
    } else if (["Enter", " "].includes(event.key) && focused >= 0) {
      if (!event.repeat) this.#choose(this.#moves[focused]);
    } else {
      return;
    }
    event.preventDefault();
  }
}
