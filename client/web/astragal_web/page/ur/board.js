// Draws a scene, and the movement from one to the next.

import { svg } from "../shell/dom.js";
import { animate } from "../shell/motion.js";
import { die, emptyBoard, piece, routeArrows, square } from "./art.js";
import { Layout, polyline, route, translate } from "./geometry.js";
import { EMPTY, lifted, readPosition } from "./scene.js";

/** @import { Json, RoomEvent } from "../../astragal.js" */
/** @import { Point } from "./geometry.js" */
/** @import { Scene } from "./scene.js" */

const IN_TRAY = 0.72;
const TILTS = [-14, 52, 9, 71];
const HOP_MILLISECONDS = 120;

/** @param {Point} point @param {number} scale */
const keyframe = ({ x, y }, scale) => ({ transform: `translate(${x}px, ${y}px) scale(${scale})` });

/** @param {Layout} layout @param {Scene["cells"]} cells */
const piecesOn = (layout, cells) =>
  Object.entries(cells).map(([cell, seat]) => piece(seat, layout.place(cell)));

/** @param {Layout} layout @param {number} seat */
const gates = (layout, seat) => [
  svg("text", { class: "gate", ...layout.place("hand", seat) }, "start"),
  svg("text", { class: "gate", ...layout.place("home", seat) }, "home"),
];

/** A board to look at. @param {string} position @param {string} [routeKind] Marks light's way round. */
export function boardPicture(position, routeKind) {
  const layout = new Layout(false, 0);
  const way = routeKind ? route(routeKind, 0).map((place) => layout.place(place, 0)) : [];
  return svg(
    "svg",
    { class: "board picture", viewBox: "-20 -170 840 350", "aria-hidden": true },
    emptyBoard(layout),
    routeKind && [
      svg("polyline", { class: "trail", points: polyline(way.slice(1, -1)) }),
      ...gates(layout, 0),
      ...routeArrows(way),
    ],
    piecesOn(layout, readPosition(position).cells),
  );
}

export class Board {
  scene = EMPTY;
  /** The seats whose pieces cannot be taken. @type {boolean[]} */
  shielded = [];
  /** Where `MovePicker` draws. */
  overlay = svg("g");
  element = svg("svg", { class: "board", role: "group", "aria-label": "Board" });
  #pieces = svg("g", { "aria-hidden": true });
  #lastMove = svg("g");
  #dice = [svg("g"), svg("g")];

  /** @param {Json} rules @param {number} near @param {boolean} upright */
  constructor(rules, near, upright) {
    this.rules = rules;
    this.layout = new Layout(upright, near);
    this.turnTo(upright);
  }

  /** @param {boolean} upright */
  turnTo(upright) {
    const layout = (this.layout = new Layout(upright, this.layout.near));
    const way = route(this.rules.route, layout.near).map((place) => layout.place(place));
    const trays = [0, 1].flatMap((seat) => this.#trays(seat));
    const fixed = svg(
      "g",
      { "aria-hidden": true },
      emptyBoard(layout),
      this.#lastMove,
      routeArrows(way),
      trays,
      this.#dice,
    );
    this.element.setAttribute("viewBox", layout.viewBox);
    this.element.replaceChildren(fixed, this.#pieces, this.overlay);
    this.draw(this.scene);
  }

  /** The places that a move passes, from its start to its end. @param {number} seat @param {string} from @param {string} to */
  path(seat, from, to) {
    const places = route(this.rules.route, seat);
    return places
      .slice(places.indexOf(from), places.indexOf(to) + 1)
      .map((place) => this.layout.place(place, seat));
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { layout } = this;
    this.scene = scene;
    const { last, cells } = scene;
    const touched = last ? [last.from, last.to].filter((place) => /\d/.test(place)) : [];
    const guarded = Object.keys(cells).filter((cell) => this.shielded[cells[cell]]);
    this.#lastMove.replaceChildren(...touched.map((cell) => square("last", layout.place(cell))));
    this.#pieces.replaceChildren(
      ...guarded.map((cell) =>
        svg("circle", { class: "shield", r: 41, transform: translate(layout.place(cell)) }),
      ),
      ...piecesOn(layout, cells),
      ...[0, 1].flatMap((seat) => this.#piecesBeside(seat)),
    );
    this.#dice.forEach((_, seat) => this.#drawThrow(seat));
  }

  /** Show one event as it happens, ending on the scene `after` it. @param {RoomEvent} event @param {Scene} after */
  async perform(event, after) {
    if (event.type === "moved") await this.#move(event, after);
    this.draw(after);
    if (event.type === "rolled") await this.#tumble(event.seat);
  }

  /** @param {RoomEvent} move @param {Scene} after */
  async #move({ seat, from, to, captures }, after) {
    const { layout } = this;
    const path = this.path(seat, from, to);
    const hops = path.flatMap((point, step) => {
      const next = path[step + 1];
      if (!next) return keyframe(point, 1);
      return [
        keyframe(point, step ? 1.06 : 1),
        keyframe({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 - 8 }, 1.22),
      ];
    });
    this.draw({ ...lifted(this.scene, seat, from), last: null });
    await this.#fly(seat, hops, 60 + HOP_MILLISECONDS * (path.length - 1), "ease-in-out");
    const landing = keyframe(layout.place(to, seat), 1);
    if (to === "home") {
      this.draw(this.scene);
      await this.#fly(
        seat,
        [landing, keyframe(layout.socket("home", seat, after.home[seat] - 1), IN_TRAY)],
        220,
        "ease-out",
      );
    } else if (captures) {
      this.draw(lifted(after, 1 - seat, "hand"));
      const burst = svg("circle", { class: "burst", r: 36 });
      this.#pieces.append(burst);
      animate(burst, [landing, { ...keyframe(layout.place(to), 2.2), opacity: 0 }], 380, "ease-out");
      await this.#fly(
        1 - seat,
        [landing, keyframe(layout.place(to), 1.3), keyframe(layout.place("hand", 1 - seat), 1)],
        480,
        "ease-out",
      );
    }
  }

  /** @param {number} seat @param {Keyframe[]} keyframes @param {number} milliseconds @param {string} easing */
  #fly(seat, keyframes, milliseconds, easing) {
    return animate(this.#pieces.appendChild(piece(seat, { x: 0, y: 0 })), keyframes, milliseconds, easing);
  }

  /** @param {number} seat */
  async #tumble(seat) {
    const hiddenAtFirst = [{ opacity: 0 }, { opacity: 0, offset: 0.75 }, { opacity: 1 }];
    const dice = [...this.#dice[seat].querySelectorAll(".die")].map((tumbling, index) => {
      const spin = (index % 2 ? 1 : -1) * (300 + index * 60);
      const frames = [
        `rotate(${spin}deg) scale(0.5)`,
        `rotate(${spin / 3}deg) scale(1.3)`,
        "rotate(0deg) scale(1)",
      ];
      return animate(
        tumbling,
        frames.map((transform) => ({ transform })),
        300 + index * 40,
        "ease-out",
      );
    });
    const marks = [...this.#dice[seat].querySelectorAll(".tip, .total")].map((mark) =>
      animate(mark, hiddenAtFirst, 420),
    );
    await Promise.all([...dice, ...marks]);
  }

  /** @param {number} seat */
  #drawThrow(seat) {
    const { layout, rules, scene } = this;
    const thrown = scene.throws[seat];
    const dice = Array.from({ length: rules.dice }, (_, index) =>
      svg(
        "g",
        { transform: `${translate(layout.die(seat, index))} rotate(${TILTS[index]})` },
        die(Boolean(thrown?.dice[index])),
      ),
    );
    const total = svg("text", { class: "total", ...layout.total(seat, rules.dice) }, thrown?.roll);
    this.#dice[seat].setAttribute(
      "class",
      `throw ${thrown?.lost ? "lost" : ""} ${scene.turn === seat ? "" : "spent"}`,
    );
    this.#dice[seat].replaceChildren(...dice, total);
  }

  /** The next piece to enter stands at the board's gate, and the rest lie in the tray. @param {number} seat */
  #piecesBeside(seat) {
    const { layout, scene } = this;
    /** @param {"hand" | "home"} tray @param {number} length */
    const row = (tray, length) =>
      Array.from({ length }, (_, index) => piece(seat, layout.socket(tray, seat, index), IN_TRAY));
    const gate = scene.hand[seat] > 0 ? [piece(seat, layout.place("hand", seat))] : [];
    return [...row("hand", scene.hand[seat] - 1).reverse(), ...gate, ...row("home", scene.home[seat])];
  }

  /** @param {number} seat */
  #trays(seat) {
    const { layout, rules } = this;
    /** @param {"hand" | "home"} tray @param {number} length */
    const sockets = (tray, length) => Array.from({ length }, (_, index) => layout.socket(tray, seat, index));
    const [hand, home] = [sockets("hand", rules.pieces - 1), sockets("home", rules.pieces)];
    return [
      ...[hand, home].map((points) =>
        svg("polyline", { class: "tray", points: polyline([...points, ...points.slice(-1)]) }),
      ),
      ...[...hand, ...home].map(({ x, y }) => svg("circle", { class: "socket", cx: x, cy: y, r: 7 })),
      ...gates(layout, seat),
    ];
  }
}
