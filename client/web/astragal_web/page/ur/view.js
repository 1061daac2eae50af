// A match of Ur: the stage, and the panels beside it.

import { chatPanel } from "../room/chat.js";
import { resignButton, toolbar } from "../room/controls.js";
import { urRules } from "../room/options.js";
import { prompts } from "../room/prompts.js";
import { followRating } from "../room/rating.js";
import { rematchControl } from "../room/rematch.js";
import { attempt, keepDrawn } from "../room/view.js";
import { describeResult, describeSeats } from "../room/words.js";
import { button, byId, fill, html, withNames } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { announce, showRefusal } from "../shell/notices.js";
import { banner, CHECKING, diceBadge, judgeDice, outcome } from "./ending.js";
import { gearPanel } from "./gear.js";
import { showHelp } from "./help.js";
import { playLive } from "./live.js";
import { moveLog } from "./log.js";
import { replay } from "./replay.js";
import { reviewPanel } from "./review.js";
import { Stage } from "./stage.js";

/** @import { Room, RoomEvent } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */

/** @param {Room} room */
function canTakeBack(room) {
  const events = room.history.flatMap((update) => update.events);
  const latest = events.findLast(
    ({ type, seat }) =>
      type === "game_started" || (seat === room.seat && ["moved", "takeback_asked"].includes(type)),
  );
  return latest?.type === "moved" && room.state.game.takeback === null;
}

/** @param {Room} room */
function playerActions(room) {
  if (room.seat === null)
    return [html("p", { class: "muted" }, "Both seats are taken, so you are watching.")];
  const label = room.state.game.takeback === room.seat ? "Asked…" : "Takeback";
  const takeBack = () => attempt(room, { type: "takeback" });
  const { rated } = room.state.room.options;
  return [
    rated && html("span", { class: "tag" }, "Rated"),
    !room.state.gear &&
      !rated &&
      button([icon("undo"), label], takeBack, { disabled: !canTakeBack(room) || room.state.room.paused }),
    resignButton(room),
  ];
}

/** @param {View} view */
export function urView(view) {
  const { room } = view;
  const stage = new Stage(view);
  const log = moveLog();
  const review = reviewPanel(view, stage);
  const chat = chatPanel(view);
  const result = html("div", { class: "result" });
  const gear = room.state.gear && room.state.room.status === "playing" ? gearPanel(view) : null;
  /** @type {"live" | "banner" | "replay"} */
  let phase = "live";
  let verdict = CHECKING;

  const actions = toolbar(view, ownActions, chat);
  const rating = followRating(view, draw);

  function ownActions() {
    if (phase === "replay") return [rematchControl(room)];
    return room.state.room.status === "playing" ? playerActions(room) : [];
  }

  function draw() {
    const badges = [rating(), diceBadge(verdict)];
    fill(stage.curtain, phase === "banner" && banner(room, badges, () => startReplay(true)));
    fill(result, phase === "replay" && [html("strong", {}, withNames(describeResult(room))), ...badges]);
    actions.draw();
  }

  async function checkDice() {
    verdict = await judgeDice(room);
    announce(verdict.text);
    draw();
  }

  /** @param {boolean} fromTheStart */
  async function startReplay(fromTheStart) {
    const record = await room.record().catch(showRefusal);
    if (phase === "replay") return;
    if (!record) return showBanner();
    phase = "replay";
    live.abort();
    draw();
    const onStep = (/** @type {RoomEvent[]} */ events) => [log, review].forEach((part) => part.show(events));
    review.load(record, replay(view, stage, record, onStep, fromTheStart));
  }

  function showBanner() {
    phase = "banner";
    gear?.bar.remove();
    gear?.kits.remove();
    stage.say(outcome(room), describeResult(room));
    announce(`${outcome(room)}. ${describeResult(room)}`);
    draw();
    if (document.activeElement === document.body) stage.curtain.querySelector("h2")?.focus();
    checkDice();
  }

  const live = new AbortController();
  view.signal.addEventListener("abort", () => live.abort());
  if (room.state.room.status === "finished") {
    room.history.forEach(({ events }) => events.forEach(log.add));
    startReplay(false);
    checkDice();
  } else {
    playLive({ ...view, signal: live.signal }, stage, log.add).then(showBanner);
  }
  keepDrawn(view, draw);
  byId("help").onclick = () => showHelp(urRules(room.state.room.options), Boolean(room.state.gear));

  const heading = html(
    "h1",
    { class: "unseen" },
    `The Royal Game of Ur: ${describeSeats(room.state.room.seats)}`,
  );
  const tools = html("div", { class: "tools" }, prompts(view), gear?.bar, result, actions.element);
  const side = html("div", { class: "side" }, gear?.kits, review.element, log.element, chat.element);
  return html("div", { class: "ur" }, heading, html("div", { class: "front" }, stage.element, tools), side);
}
