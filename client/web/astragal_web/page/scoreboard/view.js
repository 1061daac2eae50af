// A scoreboard: large cards for everyone, and a keypad for those who may change a score.

import { chatPanel } from "../room/chat.js";
import { toolbar } from "../room/controls.js";
import { describeOptions } from "../room/options.js";
import { onlineDot } from "../room/presence.js";
import { prompts } from "../room/prompts.js";
import { rematchControl } from "../room/rematch.js";
import { attempt, keepDrawn, keepTicking, onUpdate } from "../room/view.js";
import { describeResult, listNames, nameOf } from "../room/words.js";
import { button, field, fill, form, html, named, unseen } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { announce, openDialog } from "../shell/notices.js";
import { askToFinish } from "./finish.js";
import { keypad } from "./keypad.js";

/** @import { Json, Room, RoomEvent } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

const VISITS_SHOWN = 4;

/** Sums of fractions show without their binary dust. @param {number} score */
const tidy = (score) =>
  (Number.isInteger(score) ? `${score}` : `${Number(score.toPrecision(12))}`).replace("-", "−");

/** What last happened to a seat's score. @param {Room} room @param {number} seat */
function lastChange(room, seat) {
  const isAbout = (/** @type {RoomEvent} */ event) =>
    event.seat === seat && ["scored", "score_refused", "undone", "visited"].includes(event.type);
  const last = room.history.findLast(({ events }) => events.some(isAbout))?.events.findLast(isAbout);
  const type = last?.type;
  const { changes, resigned } = room.state.game;
  if (resigned.includes(seat)) return "Resigned";
  if (type === "score_refused" || last?.bust) return "Bust";
  const change = changes.findLast((/** @type {Json} */ entry) => entry.seat === seat);
  if (type === "undone") return "Undone";
  return change ? `${change.after > change.before ? "+" : ""}${tidy(change.after - change.before)}` : "";
}

/** A seat's latest visits. @param {Room} room @param {number} seat */
function visitsOf(room, seat) {
  /** @type {Json[]} */
  const visits = room.state.game.visits.filter((/** @type {Json} */ visit) => visit.seat === seat);
  const entry = (/** @type {Json} */ { points, bust }) =>
    bust ? html("s", {}, tidy(points), unseen(" bust")) : html("span", {}, tidy(points));
  return html("span", { class: "visits" }, visits.slice(-VISITS_SHOWN).map(entry));
}

/** @param {Room} room @param {RoomEvent} event */
function describeEvent(room, { type, seat, score }) {
  const words = {
    scored: `${score}`,
    score_refused: "bust",
    undone: `back to ${score}`,
    victory: "victory",
    defeat: "defeat",
  }[type];
  return words && `${nameOf(room, seat)}: ${words}`;
}

/** @param {Room} room @param {number} seat */
function askForName(room, seat) {
  const input = html("input", { value: nameOf(room, seat), maxlength: 32, required: true, autofocus: true });
  const rename = async () =>
    (await attempt(room, { type: "rename", seat, name: input.value.trim() })) && dialog.close();
  const dialog = openDialog(
    "Rename",
    form({ class: "stack" }, rename, field("Name", input), html("button", { class: "primary" }, "Save")),
  );
}

/** @param {View} view */
export function scoreboardView(view) {
  const { client, room } = view;
  const { options } = room.state.room;
  const isLeader = () => room.seat !== null && room.state.room.leader === client.player;
  const keepsEveryScore = Array.isArray(options.players);
  const isDarts = options.preset === "darts_301";
  /** A scorekeeper's keypad goes round with the darts. @returns {number} */
  const usualSeat = () => (isDarts && keepsEveryScore ? room.state.game.turn : room.seat) ?? 0;
  let selected = usualSeat();

  const cards = html("div", { class: "scores", "data-count": room.state.room.seats.length });
  const verdict = html("div", { class: "decision" });
  const countdown = html("span");
  const pad = room.seat === null ? null : keypad(view, () => selected);

  /** @param {number} seat */
  function select(seat) {
    selected = seat;
    draw();
  }

  /** @param {number} seat */
  function card(seat) {
    const { score, has_won, has_lost } = room.state.scores?.[seat] ?? { score: 0 };
    const winners = (room.state.room.result ?? room.state.game.decision)?.winners;
    const standing = (winners ? winners.includes(seat) : has_won) ? "Winner" : has_lost && "Out";
    const note = standing || lastChange(room, seat);
    const throws = isDarts && seat === room.state.game.turn;
    const name = html(
      "span",
      { class: "name" },
      named(nameOf(room, seat)),
      !keepsEveryScore && onlineDot(room, seat),
    );
    name.style.setProperty("--letters", `${nameOf(room, seat).length}`);
    const content = [
      name,
      html("span", { class: "points", "data-digits": Math.min(tidy(score).length, 9) }, tidy(score)),
      html("span", { class: "note" }, note),
      isDarts && visitsOf(room, seat),
      throws && html("span", { class: "throws" }, "To throw"),
    ];
    const looks = { class: "score", "data-note": note, "data-key": seat };
    if (!isLeader() || room.state.room.result) return html("div", looks, content);
    return button(content, () => select(seat), { ...looks, "aria-pressed": seat === selected });
  }

  function drawDecision() {
    const { decision } = room.state.game;
    if (room.state.room.result)
      return fill(verdict, html("strong", {}, describeResult(room)), rematchControl(room));
    if (!decision) return fill(verdict);
    const winner = listNames(room, decision.winners);
    verdict.replaceChildren(html("strong", {}, winner ? `${winner} wins!` : "Nobody wins"), countdown);
  }

  function keeperActions() {
    const { decision, can_undo } = room.state.game;
    const mayUndo = isLeader()
      ? keepsEveryScore || decision || can_undo.includes(selected)
      : can_undo.includes(room.seat);
    return [
      button([icon("undo"), "Undo"], undo, { disabled: !mayUndo || !can_undo.length }),
      !decision && button("Rename", () => askForName(room, selected)),
      isLeader() && button("Finish", () => askToFinish(room)),
    ];
  }

  async function undo() {
    const seat = keepsEveryScore || room.state.game.decision ? undefined : selected;
    const done = await attempt(room, { type: "undo", seat });
    if (done && isLeader() && !isDarts)
      select(done.events.find(({ type }) => type === "undone")?.seat ?? selected);
  }

  function ownActions() {
    const fullScreen = () =>
      document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
    if (room.seat !== null) return room.state.room.result ? [] : keeperActions();
    return [document.fullscreenEnabled && button([icon("expand"), "Full screen"], fullScreen)];
  }

  function draw() {
    if (!isLeader()) selected = usualSeat();
    fill(
      cards,
      room.state.room.seats.map((_, seat) => card(seat)),
    );
    actions.draw();
    drawDecision();
    pad?.draw();
  }

  const heading = html("h1", { class: "unseen" }, "Scoreboard");
  const chat = !keepsEveryScore && room.seat !== null ? chatPanel(view) : null;
  const actions = toolbar(view, ownActions, chat);
  const terms = html("p", { class: "terms" }, describeOptions("scoreboard", options));
  const element = html(
    "div",
    { class: pad ? "scoreboard keeping" : "scoreboard" },
    heading,
    html("div", { class: "display" }, prompts(view), verdict, cards),
    html("div", { class: "desk" }, pad?.element, actions.element, terms, chat?.element),
  );
  onUpdate(view, ({ state }) => isDarts && state.game && (selected = usualSeat()));
  keepDrawn(view, draw);
  keepTicking(view, () => {
    const seconds = Math.ceil((room.state.game.decision?.deadline ?? 0) - client.now());
    countdown.textContent = `Final in ${Math.max(0, seconds)} s, unless undone`;
  });
  onUpdate(view, ({ events }) =>
    events.map((event) => describeEvent(room, event)).forEach((words) => words && announce(words)),
  );
  return element;
}
