// A finished match, step by step.

import { button, fill, html, isSpokenFor } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { pause, prefersStillness } from "../shell/motion.js";
import { advance, EMPTY } from "./scene.js";
import { describeEvent } from "./story.js";

/** @import { RoomEvent, RoomRecord } from "../../astragal.js" */
/** @import { View } from "../room/view.js" */
/** @import { IconName } from "../shell/icons.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Stage } from "./stage.js" */

const STEP_ENDS = ["game_started", "moved", "passed", "took_back", "game_over"];

/** A step is a throw and what came of it. @param {RoomRecord} record */
function stepsOf(record) {
  /** @type {{events: RoomEvent[], last: RoomEvent, scene: Scene}[]} */
  const steps = [];
  /** @type {RoomEvent[]} */
  let events = [];
  let scene = EMPTY;
  for (const event of record.updates.flatMap((update) => update.events)) {
    scene = advance(scene, event);
    events.push(event);
    if (STEP_ENDS.includes(event.type)) {
      steps.push({ events, last: event, scene });
      events = [];
    }
  }
  return steps;
}

/**
 * @param {View} view @param {Stage} stage @param {RoomRecord} record
 * @param {(events: RoomEvent[]) => void} onStep Given all that has happened up to the step that is shown.
 * @param {boolean} fromTheStart Otherwise it stands still at the end.
 * @returns {(event: RoomEvent) => void} Goes to the step that ends with this event of the record.
 */
export function replay({ room, signal }, stage, record, onStep, fromTheStart) {
  const steps = stepsOf(record);
  const end = steps.length - 1;
  let [shown, wanted] = fromTheStart ? [0, 0] : [end, end];
  let playing = fromTheStart && !prefersStillness();
  let busy = false;

  const slider = html("input", { type: "range", min: 0, max: end, "aria-label": "Step" });
  slider.oninput = () => goTo(slider.valueAsNumber);
  const toggle = button("", togglePlaying, { class: "square primary", "data-repeats": true });
  /** @param {IconName} symbol @param {string} label @param {() => number} step */
  const jump = (symbol, label, step) =>
    button(icon(symbol), () => goTo(step()), { class: "square", "aria-label": label, "data-repeats": true });

  function draw() {
    const { last, scene } = steps[shown];
    stage.show(scene);
    stage.say(describeEvent(room, last, scene), `Replay: step ${shown} of ${end}`);
    onStep(steps.slice(0, shown + 1).flatMap(({ events }) => events));
    slider.valueAsNumber = wanted;
    toggle.ariaLabel = playing ? "Pause" : "Play";
    fill(toggle, icon(playing ? "pause" : "play"));
  }

  async function run() {
    if (busy) return;
    busy = true;
    while (!signal.aborted && (shown !== wanted || (playing && shown < end && !document.hidden))) {
      if (shown === wanted) wanted++;
      const step = wanted;
      fill(stage.board.overlay);
      if (step === shown + 1) {
        for (const event of steps[step].events) if (wanted === step) await stage.perform(event);
      }
      shown = step;
      draw();
      if (playing) await pause(prefersStillness() ? 900 : 350);
    }
    playing = busy = false;
    draw();
  }

  /** @param {number} step */
  function goTo(step) {
    playing = false;
    wanted = Math.max(0, Math.min(step, end));
    run();
  }

  function togglePlaying() {
    playing = !playing;
    if (playing && wanted === end) wanted = 0;
    run();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const step = { ArrowLeft: wanted - 1, ArrowRight: wanted + 1 }[event.key];
    if (step !== undefined && !isSpokenFor(event)) goTo(step);
  }

  addEventListener("keydown", onKey, { signal });
  stage.board.shielded = [];
  stage.element.classList.add("replaying");
  fill(
    stage.controls,
    jump("first", "First step", () => 0),
    jump("back", "Previous step", () => wanted - 1),
    toggle,
    jump("next", "Next step", () => wanted + 1),
    jump("last", "Last step", () => end),
    slider,
  );
  draw();
  run();
  return (event) => goTo(steps.findIndex(({ last }) => last === event));
}
