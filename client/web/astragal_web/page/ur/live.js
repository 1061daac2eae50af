// Play as it happens. Updates queue up and are acted out in turn; moves are offered once the board has caught up.

import { attempt, onUpdate } from "../room/view.js";
import { who } from "../room/words.js";
import { button, fill } from "../shell/dom.js";
import { MovePicker } from "./picker.js";
import { advance, EMPTY, settle } from "./scene.js";
import { upright } from "./stage.js";

/** @import { RoomEvent } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */
/** @import { Move } from "./scene.js" */
/** @import { Stage } from "./stage.js" */

/** With more moves than this waiting to be shown, as after a sleep, the board skips ahead. */
const MOST_BEHIND = 4;
const TAP = matchMedia("(hover: none)").matches ? "Tap" : "Click";
const LESSONS = [
  `${TAP} the ringed piece to move it.`,
  "Race all your pieces round and home.",
  "Land on a rosette to throw again.",
  "Land on an enemy to send it back.",
];

/** A first game's first turns each teach one thing. @param {number} ply */
const coaching = (ply) => LESSONS[Math.floor(ply / 2)];

/** @param {RoomEvent} event */
const isMove = (event) => event.type === "moved";

/**
 * @param {View} view @param {Stage} stage
 * @param {(event: RoomEvent) => void} onShown Called for every event, past ones too, as the board reaches it.
 * @returns {Promise<void>} Resolves once the end of the match has been shown.
 */
export function playLive(view, stage, onShown) {
  const { room, signal } = view;
  const picker = new MovePicker(stage.board, send, signal);
  const queue = room.history.flatMap(({ events }) => events);
  let busy = false;
  let sending = false;
  // While a node catches up, events come ahead of the state that they lead to.
  let stateIsBehind = false;
  let finish = () => {};

  /** @param {Move} move */
  async function send(move) {
    sending = true;
    prompt();
    await attempt(room, { type: "move", from: move.from, ply: room.state.game.ply });
    sending = false;
    if (!busy) prompt();
  }

  function prompt() {
    const { turn, roll, moves, ply, number, takeback } = room.state.game;
    const { paused } = room.state.room;
    const isMine = !paused && turn !== null && turn === room.seat;
    picker.offer(isMine && !sending ? moves : []);
    if (paused) {
      stage.say("Paused", "It goes on once both players ask.");
    } else if (sending) {
      stage.say(`You threw ${roll}`, "Sending your move…");
    } else if (isMine) {
      stage.say(`Your move: you threw ${roll}`, stage.news || (number === 1 && coaching(ply)), "yours");
    } else if (turn !== null) {
      stage.say(`${who(room, turn)} threw ${roll}`, stage.news || "Waiting for their move…");
    }
    const mustAnswer = !paused && takeback !== null && room.seat === 1 - takeback;
    const answer = (/** @type {boolean} */ accept) => () =>
      attempt(room, { type: "answer_takeback", accept });
    if (mustAnswer) stage.say("Allow a takeback?", "Moving also declines.", "yours");
    fill(
      stage.controls,
      mustAnswer && [button("Allow", answer(true), { class: "primary" }), button("Decline", answer(false))],
    );
  }

  function skipAhead() {
    const skipped = queue.splice(0);
    skipped.forEach(onShown);
    stage.news = "";
    stage.show(skipped.reduce(advance, stage.scene));
  }

  async function catchUp() {
    if (busy) return;
    busy = true;
    while (queue.length && !signal.aborted) {
      if (queue.filter(isMove).length > MOST_BEHIND) skipAhead();
      const event = queue.shift();
      if (!event) break;
      if (advance(stage.scene, event) !== stage.scene) picker.offer([]);
      await stage.perform(event);
      onShown(event);
    }
    busy = false;
    if (signal.aborted || stateIsBehind) return;
    stage.board.shielded = room.state.game.shielded ?? [];
    stage.show(settle(stage.scene, room.state));
    prompt();
    if (room.state.room.status === "finished") finish();
  }

  onUpdate(view, ({ events, state }) => {
    stateIsBehind = !state.game && (stateIsBehind || events.some(isMove));
    queue.push(...events);
    // Not at once: a resume delivers its updates together, and they may be too many to show.
    queueMicrotask(catchUp);
  });
  upright.addEventListener("change", () => picker.draw(), { signal });

  // The opening throws are shown; a game that is under way is just set up.
  if (queue.some(isMove)) skipAhead();
  else stage.show({ ...settle(EMPTY, room.state), throws: EMPTY.throws });
  // Not at once: a move cannot take the focus before the board is on the page.
  queueMicrotask(catchUp);
  return new Promise((resolve) => (finish = resolve));
}
