// The steps so far. Any of them can be shown, and a move made there takes the place of those after it.

import { inWords } from "../page/generic/readable.js";
import { button, fill, html, panel } from "../page/shell/dom.js";
import { icon } from "../page/shell/icons.js";
import { spaced } from "../page/shell/wording.js";

/** @import { Json } from "../astragal.js" */
/** @import { Session, Step } from "./session.js" */

const MOST_DRAWS_SHOWN = 12;

/** @param {Json} action */
const deed = ({ type, ...fields }) => `${spaced(String(type))} ${inWords(fields)}`;

/** @param {Step} step */
function describe({ method, arguments: [first, second] }) {
  if (method === "wait") return `${first} s pass`;
  if (method === "answer") return `Answer to ${first}`;
  if (method === "server_act") return `Backend: ${deed(first)}`;
  return `Seat ${first}: ${second ? deed(second) : method}`;
}

/** @param {Json} outcome */
function describeOutcome({ drawn, events }) {
  const values = drawn.slice(0, MOST_DRAWS_SHOWN).map((/** @type {number[]} */ [value]) => value);
  const draws = drawn.length > 0 && `drew ${values.join(" ")}${drawn.length > values.length ? " …" : ""}`;
  const types = new Set(events.map((/** @type {Json} */ { type }) => spaced(type)));
  return [draws, [...types].join(", ")].filter(Boolean).join(" · ");
}

/** @param {Session} session */
export function timeline(session) {
  const slider = html("input", {
    type: "range",
    min: 0,
    "aria-label": "Step",
    oninput: (event) => session.goTo(event.target.valueAsNumber),
  });
  const looks = { class: "square", "data-repeats": true };
  const back = button(icon("back"), () => session.goTo(session.played - 1), {
    ...looks,
    "aria-label": "Step back",
  });
  const on = button(icon("next"), () => session.goTo(session.played + 1), {
    ...looks,
    "aria-label": "Step forward",
  });
  const cut = button("Play on from here", () => session.cut(), { class: "small" });
  const list = html("ol", { class: "steps" });

  /** @param {string} words @param {number} at */
  function line(words, at) {
    const outcome = session.timeline[at];
    const note = outcome ? describeOutcome(outcome) : at === session.timeline.length ? "fails" : "not played";
    const label = [html("span", {}, `${at}. ${words}`), html("small", {}, note)];
    const looks = {
      "aria-current": at === session.played,
      "data-key": at,
      "data-repeats": true,
      disabled: !outcome,
    };
    return html(
      "li",
      {},
      button(label, () => session.goTo(at), looks),
    );
  }

  session.addEventListener("change", () => {
    const { steps, played } = session;
    slider.max = String(steps.length);
    slider.valueAsNumber = Math.min(session.at, steps.length);
    [back.disabled, on.disabled, cut.hidden] = [
      played === 0,
      played >= session.timeline.length - 1,
      played === steps.length,
    ];
    fill(list, ["Start", ...steps.map(describe)].map(line));
    const current = /** @type {HTMLElement} */ (list.children[played]);
    list.scrollTop = current.offsetTop - list.clientHeight / 2;
  });
  return panel("Timeline", "card timeline", html("div", { class: "row" }, back, slider, on), list, cut);
}
