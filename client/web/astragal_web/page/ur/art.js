// The board and its pieces, after the one from the royal tombs at Ur: shell, lapis lazuli and red limestone.

import { html, svg } from "../shell/dom.js";
import { CELLS, polyline, translate } from "./geometry.js";

/** @import { Layout, Point } from "./geometry.js" */

const QUARTERS = [
  [-1, -1],
  [1, -1],
  [-1, 1],
  [1, 1],
];

/** @param {number} spread @param {number} r */
const fiveDots = (spread, r) =>
  [[0, 0], ...QUARTERS].map(([x, y]) => svg("circle", { class: "inlay", cx: x * spread, cy: y * spread, r }));

/** @param {() => SVGElement[]} motif */
const inQuarters = (motif) =>
  QUARTERS.map(([x, y]) => svg("g", { transform: translate({ x: x * 21, y: y * 21 }) }, motif()));

const MOTIFS = {
  rosette: () => [
    ...Array.from({ length: 8 }, (_, petal) =>
      svg("path", {
        class: petal % 2 ? "petal red" : "petal",
        // The red ones reach into the corners, so that a rosette still shows under a piece.
        d: petal % 2 ? "M0-6Q21-30 0-55Q-21-30 0-6" : "M0-6Q16-25 0-43Q-16-25 0-6",
        transform: `rotate(${petal * 45})`,
      }),
    ),
    svg("circle", { class: "heart", r: 8 }),
  ],
  eyes: () => [
    svg("path", { class: "etched", d: "M-38 0H38M0-38V38" }),
    ...inQuarters(() => [
      svg("path", { class: "etched", d: "M-16 0Q0-16 16 0Q0 16-16 0" }),
      svg("circle", { class: "inlay", r: 4 }),
    ]),
  ],
  rings: () => [
    ...[[0, 0], ...QUARTERS].map(([x, y]) =>
      svg("circle", { class: "etched", cx: x * 24, cy: y * 24, r: 11 }),
    ),
    ...fiveDots(24, 5),
  ],
  fives: () =>
    inQuarters(() => [
      svg("rect", { class: "etched", x: -16, y: -16, width: 32, height: 32, rx: 2 }),
      ...fiveDots(8, 2.5),
    ]),
  squares: () => [
    ...[36, 25].map((half) =>
      svg("rect", { class: "etched", x: -half, y: -half, width: half * 2, height: half * 2, rx: 2 }),
    ),
    ...fiveDots(12, 4),
  ],
};

/** @type {Record<keyof typeof MOTIFS, string>} */
const CELLS_BY_MOTIF = {
  rosette: "a1 a3 d2 g1 g3",
  eyes: "b1 b3 d1 d3 g2",
  rings: "c1 c3 b2 e2 h2",
  fives: "c2 f2",
  squares: "a2 h1 h3",
};

/** @param {Layout} layout @param {string} cell */
function tile(layout, cell) {
  const motifs = /** @type {(keyof typeof MOTIFS)[]} */ (Object.keys(MOTIFS));
  const motif = motifs.find((name) => CELLS_BY_MOTIF[name].includes(cell)) ?? "rings";
  return svg(
    "g",
    { class: `tile ${motif}`, transform: translate(layout.place(cell)) },
    square("shell"),
    svg("g", { class: "motif" }, MOTIFS[motif]()),
    !layout.upright && svg("text", { class: "coordinate", x: -36, y: 39 }, cell),
  );
}

/** A square the size of a tile. @param {string} kind @param {Point} [at] */
export function square(kind, { x, y } = { x: 0, y: 0 }) {
  return svg("rect", { class: kind, x: x - 46, y: y - 46, width: 92, height: 92, rx: 6 });
}

/** @param {Layout} layout */
export function emptyBoard(layout) {
  const points = polyline(layout.outline());
  const frame = ["shadow", "wood", "mosaic-shell", "mosaic-red", "bed"].map((layer) =>
    svg("polygon", { class: layer, points }),
  );
  return svg(
    "g",
    { class: "frame" },
    frame,
    CELLS.map((cell) => tile(layout, cell)),
  );
}

/** @param {number} seat @param {Point} at @param {number} [scale] */
export function piece(seat, at, scale = 1) {
  return svg(
    "g",
    { class: `piece ${seat ? "dark" : "light"}`, transform: `${translate(at)} scale(${scale})` },
    svg("circle", { class: "cast", r: 35, cx: 1, cy: 6 }),
    svg("circle", { class: "edge", r: 33, cy: 3 }),
    svg("circle", { class: "face", r: 33, cy: -1 }),
    svg("circle", { class: "bevel", r: 27, cy: -1 }),
    svg("g", { transform: "translate(0 -1)" }, fiveDots(11, 4.2)),
  );
}

/** A tetrahedron from above: it counts when the tip that points up is marked. @param {boolean} marked */
export function die(marked) {
  const corners = ["0-28", "24 14", "-24 14"];
  return svg(
    "g",
    { class: "die" },
    corners.map((corner, face) =>
      svg("path", { class: `facet-${face}`, d: `M0 0L${corner}L${corners[(face + 1) % 3]}Z` }),
    ),
    marked && svg("circle", { class: "tip", r: 8.5 }),
  );
}

/** An arrowhead at `at`, pointing away from `from`. @param {string} kind @param {Point} from @param {Point} at */
export function arrowhead(kind, from, at) {
  const degrees = (Math.atan2(at.y - from.y, at.x - from.x) * 180) / Math.PI;
  return svg("path", {
    class: kind,
    d: "M7 0L-5-8V8Z",
    transform: `${translate(at)} rotate(${degrees})`,
  });
}

/** The way round, as an arrow on each edge that it crosses. @param {Point[]} points From hand to home. */
export function routeArrows(points) {
  const cells = points.slice(1, -1);
  return cells.slice(1).map((to, step) => {
    const from = cells[step];
    return arrowhead("way", from, { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 });
  });
}

/** A side's piece in a line of text. @param {number} seat */
export const chip = (seat) =>
  html("span", { class: `chip seat-${seat}`, role: "img", "aria-label": seat ? "dark" : "light" });
