// The review beside a replay: who was luckier and who played better, a graph, and the better moves.

import { who } from "../room/words.js";
import { button, fill, html, panel, svg, unseen } from "../shell/dom.js";
import { chip } from "./art.js";
import { polyline, route } from "./geometry.js";
import { upright } from "./stage.js";

/** @import { Review, Room, RoomEvent, RoomRecord } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */
/** @import { Stage } from "./stage.js" */

/** @typedef {Review["moves"][number] & {event: RoomEvent}} Move */

// As in `astragal review`.
const MISTAKE = 0.02;
const [EVEN_LUCK, EVEN_PLAY] = [0.05, 0.01];

const [WIDTH, HEIGHT, EDGE] = [300, 96, 5];

const percent = (/** @type {number} */ chance) => `${(100 * Math.abs(chance)).toFixed(1)}%`;
const signed = (/** @type {number} */ change) => `${change < 0 ? "−" : "+"}${percent(change)}`;

/** @param {Room} room @param {Review} review */
function verdict(room, { seats: [light, dark] }) {
  const [luck, skill] = [light.luck - dark.luck, dark.loss - light.loss];
  const [luckier, better] = [Number(luck < 0), Number(skill < 0)];
  const dice =
    Math.abs(luck) < EVEN_LUCK
      ? "The luck was even"
      : `${who(room, luckier)} ${luckier === room.seat ? "were" : "was"} luckier`;
  const player = better === room.seat ? "you" : who(room, better);
  if (Math.abs(skill) < EVEN_PLAY) return `${dice}; the play was even.`;
  if (Math.abs(luck) >= EVEN_LUCK && luckier === better) return `${dice}, and played better.`;
  return `${dice}; ${player} played better.`;
}

/** @param {Room} room @param {Review} review */
function totals(room, { seats }) {
  const heads = ["Luck", "Given away"].map((text) => html("th", { scope: "col" }, text));
  const rows = seats.map(({ luck, loss }, seat) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, html("div", {}, chip(seat), html("span", {}, who(room, seat)))),
      html("td", {}, signed(luck)),
      html("td", {}, percent(loss)),
    ),
  );
  return html("table", {}, html("tr", {}, html("th", { scope: "col" }, unseen("Player")), heads), rows);
}

/** How the near side's chance came to its end. @param {Review} review @param {number} near */
function sum({ seats, games }, near) {
  const [own, other] = [seats[near], seats[1 - near]];
  const total = (/** @type {"opening" | "closing"} */ when) =>
    percent(games.reduce((sum, game) => sum + (near ? 1 - game[when] : game[when]), 0));
  const span = games.length > 1 ? `Summed over ${games.length} games, from` : "From";
  const causes = `${signed(own.luck - other.luck)} by luck, ${signed(other.loss - own.loss)} by play`;
  return `${span} ${total("opening")} to ${total("closing")}: ${causes}.`;
}

/** The near side's chance of winning after each move. @param {Move[]} moves @param {number} near */
function graph(moves, near) {
  const points = moves.map(({ seat, chance }, index) => ({
    x: EDGE + ((WIDTH - 2 * EDGE) * (index + 1)) / moves.length,
    y: EDGE + (HEIGHT - 2 * EDGE) * (seat === near ? 1 - chance : chance),
  }));
  const line = [{ x: EDGE, y: points[0].y }, ...points];
  const floor = [WIDTH - EDGE, EDGE].map((x) => ({ x, y: HEIGHT - EDGE }));
  const cursor = svg("line", { class: "cursor", y2: HEIGHT });
  const element = svg(
    "svg",
    { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" },
    svg("polygon", { points: polyline([...line, ...floor]) }),
    svg("line", { class: "even", x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2 }),
    svg("polyline", { points: polyline(line) }),
    cursor,
    points.map(
      ({ x, y }, index) =>
        moves[index].loss >= MISTAKE &&
        svg("circle", { class: `seat-${moves[index].seat}`, cx: x, cy: y, r: 3.5 }),
    ),
  );
  return {
    element,
    /** @param {number} index The move that is shown, or -1 before the first. */
    point: (index) => cursor.setAttribute("transform", `translate(${line[index + 1].x})`),
    /** @param {MouseEvent} click */
    moveAt({ clientX }) {
      const { left, width } = element.getBoundingClientRect();
      const distance = (/** @type {number} */ index) =>
        Math.abs(points[index].x - ((clientX - left) * WIDTH) / width);
      return moves[[...moves.keys()].reduce((best, next) => (distance(next) < distance(best) ? next : best))];
    },
  };
}

/** Draw the move that would have been better. @param {Stage} stage @param {Move} move */
function showBetter({ board, detail }, { seat, best, roll, loss }) {
  const places = route(board.rules.route, seat);
  const to = places[places.indexOf(best) + roll];
  const path = board.path(seat, best, to);
  const ring = (/** @type {number} */ index, /** @type {number} */ r) =>
    svg("circle", { cx: path[index].x, cy: path[index].y, r });
  const shapes = () => [svg("polyline", { points: polyline(path) }), ring(0, 40), ring(roll, 14)];
  fill(board.overlay, svg("g", { class: "better" }, svg("g", { class: "halo" }, shapes()), shapes()));
  fill(detail, `${best === "hand" ? "start" : best} → ${to} was better by ${percent(loss)}`);
}

/** @param {View} view @param {Stage} stage */
export function reviewPanel({ room, signal }, stage) {
  const body = html("div", {}, html("p", { class: "muted" }, "Reviewing the game…"));
  const element = panel("Review", "review", body);
  element.hidden = true;
  /** @type {RoomEvent[]} */
  let shown = [];
  let draw = () => {};
  upright.addEventListener("change", () => draw(), { signal });

  /** @param {string} text */
  const say = (text) => fill(body, html("p", { class: "muted" }, text));

  /** @param {Review} review @param {RoomRecord} record @param {(event: RoomEvent) => void} goTo */
  function present(review, record, goTo) {
    const events = record.updates.flatMap((update) => update.events).filter(({ type }) => type === "moved");
    const moves = review.moves
      .map((move, index) => ({ ...move, event: events[index] }))
      .filter((move) => !move.taken_back);
    if (!moves.length) return say("No move was played.");
    const { near } = stage.board.layout;
    const chart = graph(moves, near);
    const caption = `${near === room.seat ? "Your" : `${who(room, near)}’s`} chance of winning`;
    chart.element.ariaLabel = `${caption}, move by move`;
    chart.element.onclick = (click) => goTo(chart.moveAt(click).event);
    const mistakes = moves.filter(({ loss }) => loss >= MISTAKE);
    const indexes = new Map(moves.map(({ event }, index) => [event, index]));
    const figure = html("b");
    let index = -1;

    function nextMistake() {
      goTo((mistakes.find((move) => moves.indexOf(move) > index) ?? mistakes[0]).event);
      stage.element.scrollIntoView({ block: "nearest" });
    }

    draw = () => {
      index = shown.reduce((latest, event) => indexes.get(event) ?? latest, -1);
      const move = moves[index];
      chart.point(index);
      fill(figure, move && percent(move.seat === near ? move.chance : 1 - move.chance));
      if (move && move.event === shown.at(-1) && move.loss >= MISTAKE) showBetter(stage, move);
    };
    fill(
      body,
      html("strong", {}, verdict(room, review)),
      chart.element,
      html("p", { class: "caption" }, html("span", {}, caption), figure),
      html("p", { class: "caption" }, sum(review, near)),
      totals(room, review),
      mistakes.length > 0 && button("Next mistake", nextMistake, { "data-repeats": true }),
    );
    draw();
  }

  return {
    element,
    /** @param {RoomEvent[]} events All that has happened up to the step that is shown. */
    show(events) {
      shown = events;
      draw();
    },
    /** @param {RoomRecord} record @param {(event: RoomEvent) => void} goTo Shows the step of a move. */
    load(record, goTo) {
      const { rules, gear } = room.state.room.options;
      element.hidden = false;
      if (gear) return say("A match with gear cannot be reviewed.");
      if (typeof rules !== "string") return say("Only Finkel’s and Masters’ rules can be reviewed.");
      room.review().then(
        (review) => present(review, record, goTo),
        ({ message }) => say(`There is no review: ${message}`),
      );
    },
  };
}
