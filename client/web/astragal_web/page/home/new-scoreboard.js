import { field, form, html, menu } from "../shell/dom.js";
import { openDialog } from "../shell/notices.js";

/** @import { Json } from "../../astragal.js" */

const [MOST_PLAYERS, LONGEST_NAME] = [16, 32];

const GAMES = {
  "Darts: 301": { preset: "darts_301" },
  "Darts: 501": { preset: "darts_301", default_score: 501 },
  "First to 20": { preset: "first_to_20" },
  "First to 100": { preset: "first_to_20", victory: { op: ">=", value: 100 } },
  "Just keep score": { victory: null },
};

/** @param {(options: Json) => unknown} create */
export function askForScoreboard(create) {
  const game = menu(Object.keys(GAMES));
  const keeper = menu(["I do, for everyone", "Each player, on their own phone"]);
  const names = html("textarea", { rows: 4, required: true, placeholder: "Ada\nBo" });
  const seats = html("input", { type: "number", min: 1, max: MOST_PLAYERS, value: 2, required: true });
  const fields = [field("Players, one a line", names), field("Number of players", seats)];

  function showFields() {
    [names, seats].forEach((control, index) => {
      control.disabled = fields[index].hidden = index !== keeper.selectedIndex;
    });
  }

  const listed = () => names.value.split(/[\n,]/).flatMap((name) => name.trim() || []);

  function fault() {
    if (!listed().length) return "Name at least one player.";
    if (listed().length > MOST_PLAYERS) return `A scoreboard has room for ${MOST_PLAYERS} players.`;
    const isTooLong = listed().some((name) => [...name].length > LONGEST_NAME);
    return isTooLong ? `A name may have ${LONGEST_NAME} characters at most.` : "";
  }

  function submit() {
    create({
      ...Object.values(GAMES)[game.selectedIndex],
      players: names.disabled ? seats.valueAsNumber : listed(),
    });
  }

  keeper.onchange = showFields;
  names.oninput = () => names.setCustomValidity(fault());
  showFields();
  openDialog(
    "New scoreboard",
    form(
      { class: "stack" },
      submit,
      field("Game", game),
      field("Who keeps score", keeper),
      fields,
      html("button", { class: "primary" }, "Create scoreboard"),
    ),
  );
}
