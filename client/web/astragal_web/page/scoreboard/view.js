// A scoreboard: large cards for everyone, and a keypad for those who may change a score.

import { chatPanel } from "../room/chat.js";
import { onlineDot, watchers } from "../room/presence.js";
import { rematchControl } from "../room/rematch.js";
import { shareButton } from "../room/share.js";
import { attempt, keepDrawn, keepTicking, onUpdate } from "../room/view.js";
import { describeOptions, describeResult, isolated, nameOf } from "../room/words.js";
import { button, field, fill, form, html, named } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { announce, confirmThen, openDialog } from "../shell/notices.js";
import { keypad } from "./keypad.js";

/** @import { Json, Room, RoomEvent } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

/** Sums of fractions show without their binary dust. @param {number} score */
const tidy = (score) =>
  (Number.isInteger(score) ? `${score}` : `${Number(score.toPrecision(12))}`).replace("-", "−");

/** What last happened to a seat's score. @param {Room} room @param {number} seat */
function lastChange(room, seat) {
  const isAbout = (/** @type {RoomEvent} */ event) =>
    event.seat === seat && ["scored", "score_refused", "undone"].includes(event.type);
  const type = room.history.findLast(({ events }) => events.some(isAbout))?.events.findLast(isAbout)?.type;
  const { changes, resigned } = room.state.game;
  if (resigned.includes(seat)) return "Resigned";
  if (type === "score_refused") return "Bust";
  const change = changes.findLast((/** @type {Json} */ entry) => entry.seat === seat);
  if (type === "undone") return "Undone";
  return change ? `${change.after > change.before ? "+" : ""}${tidy(change.after - change.before)}` : "";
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
  let selected = room.seat ?? 0;

  const cards = html("div", { class: "scores", "data-count": room.state.room.seats.length });
  const [terms, verdict, actions] = [
    html("p", { class: "terms" }),
    html("div", { class: "decision" }),
    html("div", { class: "row actions" }),
  ];
  const countdown = html("span");
  const pad = room.seat === null ? null : keypad(view, () => selected, afterEntry);

  /** @param {number} seat */
  function select(seat) {
    selected = seat;
    draw();
  }

  /** Darts go round, so the scorekeeper's keypad does too. */
  function afterEntry() {
    const goesRound = keepsEveryScore && options.preset === "darts_301" && !room.state.game.decision;
    if (goesRound) select((selected + 1) % room.state.room.seats.length);
  }

  /** @param {number} seat */
  function card(seat) {
    const { score, has_won, has_lost } = room.state.scores?.[seat] ?? { score: 0 };
    const winners = (room.state.room.result ?? room.state.game.decision)?.winners;
    const standing = (winners ? winners.includes(seat) : has_won) ? "Winner" : has_lost && "Out";
    const note = standing || lastChange(room, seat);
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
    ];
    const looks = { class: "score", "data-note": note, "data-key": seat };
    if (!isLeader() || room.state.room.result) return html("div", looks, content);
    return button(content, () => select(seat), { ...looks, "aria-pressed": seat === selected });
  }

  function drawDecision() {
    const { decision } = room.state.game;
    if (room.state.room.result)
      return fill(verdict, html("strong", {}, describeResult(room)), rematchControl(room));
    const names = decision?.winners
      .map((/** @type {number} */ seat) => isolated(nameOf(room, seat)))
      .join(" and ");
    if (decision)
      verdict.replaceChildren(html("strong", {}, names ? `${names} wins!` : "Nobody wins"), countdown);
    else fill(verdict);
  }

  function keeperActions() {
    const { decision, can_undo } = room.state.game;
    const finish = () => attempt(room, { type: "finish" });
    const mayUndo = isLeader()
      ? keepsEveryScore || decision || can_undo.includes(selected)
      : can_undo.includes(room.seat);
    return [
      button([icon("undo"), "Undo"], undo, { disabled: !mayUndo || !can_undo.length }),
      !decision && button("Rename", () => askForName(room, selected)),
      isLeader() &&
        button("Finish", () =>
          room.state.game.decision ? finish() : confirmThen("Finish the game now?", "Finish", finish),
        ),
    ];
  }

  async function undo() {
    const seat = keepsEveryScore || room.state.game.decision ? undefined : selected;
    const done = await attempt(room, { type: "undo", seat });
    if (done && isLeader()) select(done.events.find(({ type }) => type === "undone")?.seat ?? selected);
  }

  function draw() {
    if (!isLeader()) selected = room.seat ?? 0;
    const isOpen = room.seat !== null && !room.state.room.result;
    const fullScreen = () =>
      document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
    fill(
      cards,
      room.state.room.seats.map((_, seat) => card(seat)),
    );
    fill(terms, html("span", {}, describeOptions("scoreboard", options)), watchers(room));
    fill(
      actions,
      isOpen && keeperActions(),
      room.seat === null
        ? document.fullscreenEnabled && button([icon("expand"), "Full screen"], fullScreen)
        : shareButton(),
    );
    drawDecision();
    pad?.draw();
  }

  const heading = html("h1", { class: "unseen" }, "Scoreboard");
  const chat = !keepsEveryScore && room.seat !== null && chatPanel(view);
  const element = html(
    "div",
    { class: pad ? "scoreboard keeping" : "scoreboard" },
    heading,
    html("div", { class: "display" }, verdict, cards),
    html("div", { class: "desk" }, pad?.element, actions, terms, chat),
  );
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
