// A room after any of its updates, as any seat saw it.

import { inWords, readable } from "../generic/readable.js";
import { button, field, fill, html, menu, named, panel } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { isolated, labelFor } from "../shell/wording.js";
import { boardPicture } from "../ur/board.js";
import { get, wordsFor } from "./api.js";
import { alertLine, item, moment, rows } from "./parts.js";

/** @import { Json } from "../../astragal.js" */
/** @import { IconName } from "../shell/icons.js" */

/** @param {Json} view @param {Set<string>} folded The sections that are closed, which it keeps up to date. */
function picture({ state, events, meta, seat_data }, folded) {
  const { room, game, turn } = state;
  const names = (/** @type {number} */ seat) =>
    room.seats[seat] ? isolated(room.seats[seat].name) : undefined;
  const eventItem = (/** @type {Json} */ { type, ...fields }) =>
    item(html("p", {}, html("b", {}, labelFor(type)), " ", named(inWords(fields, names))));
  const sections = Object.entries({ game, ...state, turn: turn.map(names), meta, seat_data });
  const section = (/** @type {[string, any]} */ [name, value]) =>
    html(
      "details",
      {
        open: !folded.has(name),
        ontoggle: ({ target }) => (target.open ? folded.delete(name) : folded.add(name)),
      },
      html("summary", { tabindex: 0 }, labelFor(name)),
      html("div", { class: "state" }, readable(value, names, name)),
    );
  return [
    room.game === "ur" && game?.position && boardPicture(game.position),
    rows(events.map(eventItem), "No events."),
    ...sections.filter(([, value]) => value !== null && value !== undefined).map(section),
  ];
}

/** @param {Json} latest The room now, as a spectator sees it. @param {AbortSignal} signal */
export function stepper(latest, signal) {
  const { id, seats } = latest.state.room;
  const seat = menu([
    ["", "A spectator"],
    ...seats.map((/** @type {Json} */ each, /** @type {number} */ number) => [
      `${number}`,
      `Seat ${number}: ${isolated(each?.name ?? "empty")}`,
    ]),
  ]);
  const slider = html("input", {
    type: "range",
    min: 1,
    max: latest.seq,
    value: latest.seq,
    "aria-label": "Step",
  });
  const caption = html("p", { role: "status" });
  const alert = alertLine();
  const shown = html("div", { class: "column" });
  // These are long, and much the same at every step.
  const folded = new Set(["room", "catalogue", "meta", "seat_data"]);
  let asking = new AbortController();

  /** @param {Json} view */
  function draw(view) {
    const { seq, at, differs } = view;
    slider.max = `${Math.max(seq, Number(slider.max))}`;
    slider.valueAsNumber = seq;
    fill(caption, html("b", {}, `Step ${seq} of ${slider.max}`), " ", html("small", {}, moment(at)));
    fill(alert, differs && `Today’s code plays step ${differs.seq} otherwise: ${differs.why}.`);
    fill(shown, picture(view, folded));
  }

  /** @param {number} step The slider keeps it within bounds. */
  async function goTo(step) {
    slider.valueAsNumber = step;
    asking.abort();
    asking = new AbortController();
    // The last step is the stored room, which needs no replay, and may have moved on.
    const query = { seat: seat.value, seq: slider.value === slider.max ? null : slider.value };
    const wanted = AbortSignal.any([signal, asking.signal]);
    try {
      draw(await get(["rooms", id], { query, signal: wanted }));
    } catch (error) {
      if (wanted.aborted) return;
      fill(caption, html("b", {}, `Step ${slider.value} of ${slider.max}`));
      fill(alert, wordsFor(error));
      fill(shown);
    }
  }

  /** @param {IconName} name @param {string} label @param {() => number} step */
  const key = (name, label, step) =>
    button(icon(name), () => goTo(step()), { class: "square", "aria-label": label, "data-repeats": true });

  seat.onchange = slider.onchange = () => goTo(slider.valueAsNumber);
  draw(latest);
  const element = panel(
    "Step through",
    "card column",
    field("As seen by", seat),
    html(
      "div",
      { class: "row" },
      key("first", "First step", () => 1),
      key("back", "Step back", () => slider.valueAsNumber - 1),
      slider,
      key("next", "Step forward", () => slider.valueAsNumber + 1),
      key("last", "Latest step", () => Number(slider.max)),
    ),
    caption,
    alert,
    shown,
  );
  return { element, reveal: (/** @type {number} */ step) => (slider.focus(), goTo(step)) };
}
