// Opening a tournament.

import { gameFields } from "../home/new-game.js";
import { urFields } from "../home/options.js";
import { menuFields, ROOM_MENUS } from "../home/terms.js";
import { field, form, html, menu } from "../shell/dom.js";
import { openDialog } from "../shell/notices.js";
import { labelled } from "../shell/wording.js";
import { isTournament, SYSTEMS } from "./terms.js";

/** @import { Client, Room } from "../../astragal.js" */
/** @import { GameInfo } from "../shell/games.js" */

const [MOST_ENTRANTS, MOST_IN_A_ROUND_ROBIN, MOST_ROUNDS] = [64, 16, 15];
const SHORTEST_WAIT = 120;
const USUAL_CLOCK = "60 s a move";

/** The games that a tournament can be played in. A scoreboard would have nobody to keep it. @param {GameInfo[]} games */
export const contests = (games) => games.filter((game) => !isTournament(game) && game.name !== "scoreboard");

/** @param {GameInfo} game */
const gameOptions = (game) => (game.name === "ur" ? urFields() : gameFields(game));

/** @param {GameInfo[]} games @param {(open: (client: Client) => Promise<Room>) => unknown} enter */
export function askForTournament(games, enter) {
  const played = contests(games);
  const game = menu(played.map(({ name }) => labelled(name)));
  const system = menu(Object.entries(SYSTEMS));
  const players = html("input", { type: "number", min: 2, value: 8, required: true });
  const rounds = html("input", { type: "number", min: 1, placeholder: "As needed" });
  const roundsField = field("Rounds", rounds);
  // One absent player would hold up everybody, so a match always has a clock.
  const clocks = Object.entries(ROOM_MENUS.clock.values).filter(([, clock]) => clock);
  const terms = menuFields(
    { clock: { label: "Clock", values: Object.fromEntries(clocks) }, listed: ROOM_MENUS.listed },
    { clock: USUAL_CLOCK },
  );
  const plays = html("input", { type: "checkbox", checked: true });
  let own = gameOptions(played[0]);

  game.onchange = () => {
    const before = own;
    own = gameOptions(played[game.selectedIndex]);
    before.element.replaceWith(own.element);
  };

  function setLimits() {
    const entrants = players.valueAsNumber || 2;
    players.max = `${system.value === "round_robin" ? MOST_IN_A_ROUND_ROBIN : MOST_ENTRANTS}`;
    rounds.max = `${Math.min(MOST_ROUNDS, entrants - 1 + (entrants % 2))}`;
    rounds.disabled = roundsField.hidden = system.value !== "swiss";
  }

  /** @param {Client} client */
  function create(client) {
    const { clock, listed } = terms.read();
    const options = {
      game: game.value,
      options: { ...own.read(), clock, start_within: Math.max(SHORTEST_WAIT, clock.per_move ?? 0) },
      system: system.value,
      players: players.valueAsNumber,
      rounds: rounds.disabled || !rounds.value ? null : rounds.valueAsNumber,
      listed,
    };
    return client.create("tournament", options, { as: plays.checked ? "player" : "spectator" });
  }

  setLimits();
  openDialog(
    "New tournament",
    form(
      { class: "stack new-tournament", oninput: setLimits },
      () => enter(create),
      html("div", { class: "fields" }, field("System", system), field("Most entrants", players), roundsField),
      played.length > 1 && field("Game", game),
      own.element,
      terms.element,
      html("label", { class: "check" }, plays, "I play in it too"),
      html("button", { class: "primary" }, "Create tournament"),
    ),
  );
}
