// The playground of `astragal dev`.

import { button, byId, field, fill, html } from "../page/shell/dom.js";
import { labelFor } from "../page/shell/wording.js";
import { askForGame, askForJson, askToSave } from "./dialogs.js";
import { seats } from "./seats.js";
import { Session } from "./session.js";
import { timeline } from "./timeline.js";

/** @import { Json } from "../astragal.js" */

const session = new Session();

function drawsField() {
  const input = html("input", {
    pattern: String.raw`[\d\s,]*`,
    placeholder: "From 0: for a six, 5",
    autocomplete: "off",
  });
  const typed = () => (input.value.match(/\d+/g) ?? []).map(Number);
  input.oninput = () => session.set({ draws: input.reportValidity() ? typed() : [] });
  session.addEventListener("change", () => {
    if (input.validity.valid && `${typed()}` !== `${session.draws}`) input.value = session.draws.join(" ");
  });
  return field("Next draws", input);
}

/** @param {[string, Json]} request A call, or a room that the game has opened. */
function answers([name, { function: called }]) {
  const example = called ? "true" : '{"winners": [0], "how": "won"}';
  const answer = () =>
    askForJson(`Answer to ${name}`, example, (value) => session.take("answer", name, value));
  return [called && button(`Run ${name}`, () => session.runCall(name)), button(`Answer ${name}…`, answer)];
}

function tools() {
  const { games, moment, isPaused } = session;
  const hasBots =
    Object.values(session.bots).some(Boolean) ||
    moment?.spectator.state.room.seats.some((/** @type {Json} */ seat) => seat.bot);
  const asBackend = () =>
    askForJson("A backend’s action", '{"type": "gift"}', (action) => session.take("server_act", action));
  return [
    ...games.map(({ name }, index) =>
      button(`New ${games.length > 1 ? labelFor(name) : "game"}…`, () =>
        askForGame(session, session.games[index]),
      ),
    ),
    moment && button("Save as a test…", () => askToSave(session)),
    hasBots &&
      button(isPaused ? "Resume bots" : "Pause bots", () => session.set({ isPaused: !isPaused }), {
        "data-key": "bots",
      }),
    typeof moment?.wait === "number" &&
      button(`Let ${moment.wait} s pass`, () => session.take("wait", moment.wait)),
    ...Object.entries(moment?.requests ?? {}).flatMap(answers),
    moment?.hooks.includes("on_server") && button("Act as the backend…", asBackend),
  ];
}

function trouble() {
  const { trouble, timeline, steps } = session;
  const step = timeline.length;
  const title =
    step > 0 && step <= steps.length
      ? `Step ${step} ${trouble?.is_refusal ? "is now refused" : "fails"}`
      : "That failed";
  const advice = html("small", {}, "Save a file, and it is played again.");
  return (
    trouble &&
    html("div", { class: "card trouble" }, html("h2", {}, title), html("pre", {}, trouble.text), advice)
  );
}

const [buttons, alert, stored] = [
  html("div", { class: "offers" }),
  html("div", { role: "alert" }),
  html("pre"),
];
session.addEventListener("change", () => {
  fill(buttons, tools());
  fill(alert, trouble());
  fill(stored, JSON.stringify(session.moment?.stored, null, 1));
});
fill(
  byId("main"),
  html("div", { class: "tools" }, buttons, drawsField()),
  html("div", { class: "table-side" }, alert, seats(session)),
  html(
    "div",
    { class: "column" },
    timeline(session),
    html("details", { class: "card" }, html("summary", {}, "Stored state"), stored),
  ),
);

addEventListener("astragal:save", (event) => {
  event.preventDefault();
  session.load();
});
session.load();
