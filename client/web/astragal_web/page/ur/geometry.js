// Where things are. A cell is 100 units wide. `along` runs from file a to h, and `across` from the far side
// to the near one; upright, the near side is on the left.

/** @typedef {{x: number, y: number}} Point */

const ROWS = ["abcdgh", "abcdefgh", "abcdgh"];
export const CELLS = ROWS.flatMap((files, row) => [...files].map((file) => `${file}${row + 1}`));

/** @type {Record<string, string>} */
const LIGHT_ROUTES = {
  short: "hand d1 c1 b1 a1 a2 b2 c2 d2 e2 f2 g2 h2 h1 g1 home",
  long: "hand d1 c1 b1 a1 a2 b2 c2 d2 e2 f2 g2 g3 h3 h2 h1 g1 home",
};

/** Every place that a seat's pieces pass, from `hand` to `home`. @param {string} kind @param {number} seat */
export function route(kind, seat) {
  return LIGHT_ROUTES[kind].replace(/\d/g, (row) => (seat ? `${4 - Number(row)}` : row)).split(" ");
}

/** @param {Point} point */
export const translate = ({ x, y }) => `translate(${x} ${y})`;

/** @param {Point[]} points */
export const polyline = (points) => points.map(({ x, y }) => `${x},${y}`).join(" ");

export class Layout {
  /** @param {boolean} upright @param {number} near The seat on the near side. */
  constructor(upright, near) {
    this.upright = upright;
    this.near = near;
    this.viewBox = upright ? "-292 -20 584 840" : "-20 -250 840 500";
    this.margin = upright ? 230 : 212;
  }

  /** @param {number} along @param {number} across @param {number} [seat] Whose side is positive. @returns {Point} */
  point(along, across, seat = this.near) {
    const turned = seat === this.near ? across : -across;
    return this.upright ? { x: -turned, y: along } : { x: along, y: turned };
  }

  /** A cell, or a seat's `hand` or `home`: those two are in the gap in its row. @param {string} name @param {number} [seat] */
  place(name, seat) {
    if (name === "hand" || name === "home") return this.point(name === "hand" ? 458 : 544, 113, seat);
    return this.point("abcdefgh".indexOf(name[0]) * 100 + 50, (2 - Number(name[1])) * 100, 0);
  }

  /** A place in the row of pieces beside the board. @param {"hand" | "home"} tray @param {number} seat @param {number} index */
  socket(tray, seat, index) {
    return this.point(tray === "hand" ? 458 - index * 27 : 544 + index * 39, this.margin, seat);
  }

  /** @param {number} seat @param {number} index */
  die(seat, index) {
    if (!this.upright) return this.point(18 + index * 56, this.margin, seat);
    return this.point(36 + Math.floor(index / 2) * 60, this.margin + (index % 2 ? 30 : -30), seat);
  }

  /** Where the worth of a throw is written. @param {number} seat @param {number} dice */
  total(seat, dice) {
    return this.point(this.upright ? 172 : 22 + dice * 56, this.margin, seat);
  }

  outline() {
    const [along, across] = [
      [0, 400, 400, 600, 600, 800],
      [150, 150, 50, 50, 150, 150],
    ];
    const side = (/** @type {number} */ seat) =>
      along.map((at, corner) => this.point(at, across[corner], seat));
    return [...side(0), ...side(1).reverse()];
  }
}
