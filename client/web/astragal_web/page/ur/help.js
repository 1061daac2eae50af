import { urRules } from "../room/options.js";
import { html } from "../shell/dom.js";
import { openDialog } from "../shell/notices.js";
import { boardPicture } from "./board.js";

/** @param {string} lead @param {string} text */
const point = (lead, text) => html("li", {}, html("strong", {}, lead), " ", text);

/** How to play under these rules. */
export function showHelp(rules = urRules({}), withGear = false) {
  const blank = rules.zero_rolls
    ? `A throw with none counts as ${rules.zero_rolls}.`
    : "A throw of 0 loses the turn.";
  openDialog(
    "How to play",
    boardPicture("4xx2/8/4xx2 l 7 0 7 0", rules.route),
    html(
      "ul",
      { class: "help" },
      point(
        "Race.",
        "Bring all your pieces round the route and home first. The last step needs the exact throw.",
      ),
      point("Throw.", `The dice are thrown for you. Move one piece a step for each white tip. ${blank}`),
      point("Capture.", "Land on an enemy piece to send it back to the start."),
      point(
        "Rosettes",
        `give another throw${rules.safe_rosettes ? ", and a piece on one is safe" : ", but are not safe"}.`,
      ),
      withGear &&
        point(
          "Gear.",
          "Rosettes, captures and pieces brought home earn coins and reputation. Shop in your turn.",
        ),
    ),
    html("p", { class: "muted" }, "By keyboard: the arrow keys choose a move and Enter plays it."),
  );
}
