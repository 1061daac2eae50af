import { openRoom } from "../room/open.js";
import { describeOptions } from "../room/options.js";
import { button, byId, fill, html, panel } from "../shell/dom.js";
import { servedGames } from "../shell/games.js";
import { icon } from "../shell/icons.js";
import { showRefusal } from "../shell/notices.js";
import { ladderPath, profilePath } from "../shell/paths.js";
import { nameField } from "../shell/session.js";
import { labelFor } from "../shell/wording.js";
import { askForTournament, contests } from "../tournament/create.js";
import { isTournament } from "../tournament/terms.js";
import { boardPicture } from "../ur/board.js";
import { codeForm, deviceButton } from "./elsewhere.js";
import { latestResults } from "./history.js";
import { kitsButton } from "./kept-gear.js";
import { lobby } from "./lobby.js";
import { myGames } from "./my-games.js";
import { askForGame } from "./new-game.js";
import { askForScoreboard } from "./new-scoreboard.js";
import { urOptions } from "./options.js";
import { withDeadline } from "./terms.js";

/** @import { Client, Json, Room } from "../../astragal.js" */
/** @import { Child } from "../shell/dom.js" */
/** @import { GameInfo } from "../shell/games.js" */
/** @import { IconName } from "../shell/icons.js" */

const LEVELS = { easy: "Easy", medium: "Medium", hard: "Hard", master: "Master" };

/** @param {IconName} symbol @param {string} title @param {Child} detail @param {() => unknown} choose */
function choice(symbol, title, detail, choose) {
  const words = html("span", {}, html("strong", {}, title), " ", html("small", {}, detail));
  return button([icon(symbol), words], choose, { class: "choice" });
}

/**
 * It is drawn before the connection is up; a tap that comes sooner waits for it.
 * @param {Promise<Client>} session @param {(room: string) => void} goTo
 */
export function homePage(session, goTo) {
  const name = nameField(session);
  const options = urOptions(() => describeRated());
  const lifetime = new AbortController();

  /** @param {(client: Client) => Promise<Room>} open */
  async function enter(open) {
    if (page.ariaBusy === "true") return;
    page.ariaBusy = "true";
    try {
      await name.commit();
      goTo((await open(await session)).id);
      lifetime.abort();
    } catch (error) {
      page.ariaBusy = "false";
      showRefusal(error);
    }
  }

  const playComputer = (/** @type {string} */ bot) =>
    enter((client) => client.create("ur", withDeadline({ ...options.chosen(), bot })));
  const invite = () => enter((client) => client.create("ur", withDeadline(options.chosen())));
  const quickplay = (/** @type {string} */ game, /** @type {Json} */ wanted) =>
    enter((client) => client.quickplay(game, { ...wanted, listed: true }, { follow: true }));
  const keepScore = () =>
    askForScoreboard((chosen) => enter((client) => client.create("scoreboard", chosen)));

  const joinByCode = (/** @type {string} */ code) => enter((client) => openRoom(client, code));

  const describeRated = () => fill(ratedTerms, describeOptions("ur", { ...options.rated(), rated: false }));

  /** @param {GameInfo[]} games */
  function showGames(games) {
    if (!page.isConnected) return;
    const serves = (/** @type {string} */ wanted) => games.some((game) => game.name === wanted);
    const others = games.filter((game) => !["ur", "scoreboard"].includes(game.name) && !isTournament(game));
    const offer = (/** @type {GameInfo} */ game) => {
      const detail = game.bot_levels.length ? "With friends, or the computer" : "With friends";
      return choice("die", labelFor(game.name), detail, () => askForGame(game, enter));
    };
    for (const part of [hero, ur, options.element, help]) part.hidden = !serves("ur");
    leaderboard.hidden = !games.some((game) => game.ladder);
    scoreboard.hidden = !serves("scoreboard");
    if (games.some(isTournament) && contests(games).length)
      scoreboard.before(
        choice("cup", "New tournament", "Knock-out, round robin or Swiss", () =>
          askForTournament(games, enter),
        ),
      );
    if (games.some((game) => game.kept_catalogue)) links.after(kitsButton(session, games));
    if (others.length)
      start.after(panel(serves("ur") ? "More games" : "Games", "card games", others.map(offer)));
  }

  const help = byId("help");
  const ratedTerms = html("span");
  const { waiters, panels } = lobby(session, (room) => quickplay(room.game, room.options), lifetime.signal);
  const hero = html(
    "section",
    { class: "hero" },
    html("h1", {}, "The Royal Game of Ur"),
    html("p", {}, "A 4,500-year-old race. A minute to learn."),
    boardPicture("1d2xx1d/1l1d2l1/l1l1xx2 l 3 0 4 0"),
  );
  const ur = html(
    "div",
    { class: "ways" },
    html("h2", { id: "computer" }, "Play the computer"),
    html(
      "div",
      { class: "levels", role: "group", "aria-labelledby": "computer" },
      Object.entries(LEVELS).map(([level, label]) =>
        button(label, () => playComputer(level), { class: "primary" }),
      ),
    ),
    choice("link", "Invite a friend", "Send a link, and play when they open it", invite),
    choice("bolt", "Quickplay", "Play whoever else wants a game", () => quickplay("ur", options.chosen())),
    choice("star", "Rated game", ratedTerms, () => quickplay("ur", options.rated())),
  );
  const scoreboard = choice("tally", "New scoreboard", "Darts, cards or a quiz, on every screen", keepScore);
  const leaderboard = html("a", { class: "button", href: ladderPath() }, "Leaderboard");
  const profile = html("a", { class: "button" }, "Your profile");
  const links = html("nav", { class: "row" }, leaderboard, profile);
  const start = html(
    "section",
    { class: "card start" },
    ur,
    waiters,
    name.element,
    options.element,
    scoreboard,
    codeForm(joinByCode),
    links,
    deviceButton(session, name.commit),
  );
  const page = html(
    "div",
    { class: "home" },
    html("div", { class: "lead" }, hero, myGames(session, lifetime.signal)),
    start,
    html("div", { class: "lobby" }, latestResults(session, lifetime.signal), panels),
  );
  describeRated();
  fill(byId("main"), page);
  session.then(
    ({ player }) => (profile.href = profilePath(player)),
    () => {},
  );
  session.then(servedGames).then(showGames, () => {});
}
