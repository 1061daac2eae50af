import { button, byId, fill, html } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { showRefusal } from "../shell/notices.js";
import { nameField } from "../shell/session.js";
import { boardPicture } from "../ur/board.js";
import { lobby } from "./lobby.js";
import { askForScoreboard } from "./new-scoreboard.js";
import { urOptions } from "./options.js";

/** @import { Client, Room } from "../../astragal.js" */
/** @import { IconName } from "../shell/icons.js" */

const LEVELS = { easy: "Easy", medium: "Medium", hard: "Hard" };

/** @param {IconName} symbol @param {string} title @param {string} detail @param {() => unknown} choose */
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
  const options = urOptions();

  /** @param {(client: Client) => Promise<Room>} open */
  async function enter(open) {
    if (page.ariaBusy === "true") return;
    page.ariaBusy = "true";
    try {
      await name.commit();
      goTo((await open(await session)).id);
    } catch (error) {
      page.ariaBusy = "false";
      showRefusal(error);
    }
  }

  const playComputer = (/** @type {string} */ bot) =>
    enter((client) => client.create("ur", { ...options.chosen(), bot }));
  const invite = () => enter((client) => client.create("ur", options.chosen()));
  const quickplay = () =>
    enter((client) => client.quickplay("ur", { ...options.chosen(), listed: true }, { follow: true }));
  const keepScore = () =>
    askForScoreboard((chosen) => enter((client) => client.create("scoreboard", chosen)));

  const page = html(
    "div",
    { class: "home" },
    html(
      "section",
      { class: "hero" },
      html("h1", {}, "The Royal Game of Ur"),
      html("p", {}, "A 4,500-year-old race. A minute to learn."),
      boardPicture("1d2xx1d/1l1d2l1/l1l1xx2 l 3 0 4 0"),
    ),
    html(
      "section",
      { class: "card start" },
      html("h2", { id: "computer" }, "Play the computer"),
      html(
        "div",
        { class: "levels", role: "group", "aria-labelledby": "computer" },
        Object.entries(LEVELS).map(([level, label]) =>
          button(label, () => playComputer(level), { class: "primary" }),
        ),
      ),
      choice("link", "Invite a friend", "Send a link, and play when they open it", invite),
      choice("bolt", "Quickplay", "Play whoever else wants a game", quickplay),
      choice("tally", "New scoreboard", "Darts, cards or a quiz, on every screen", keepScore),
      name.element,
      options.element,
    ),
    lobby(session),
  );
  fill(byId("main"), page);
}
