// Shows the page that the address names. The way back to the start page is an ordinary page load.

import { homePage } from "./home/page.js";
import { leaderboardPage } from "./players/leaderboard.js";
import { profilePage } from "./players/profile.js";
import { muteButton } from "./shell/alerts.js";
import { byId, fill, html } from "./shell/dom.js";
import { followMyRooms } from "./shell/my-rooms.js";
import { closeDialogs, showNotice, showProblem } from "./shell/notices.js";
import { callToOtherRooms } from "./shell/other-rooms.js";
import { isAtHome, roomInAddress, roomPath } from "./shell/paths.js";
import { openSession } from "./shell/session.js";
import { callToMatches } from "./tournament/call.js";
import { showHelp } from "./ur/help.js";

/** @import { Client } from "../astragal.js" */

const session = openSession();
session.then((client) => {
  client.onStatus((status) => status === "closed" && showProblem(client.error));
  callToOtherRooms(client);
  callToMatches();
  followMyRooms(client);
}, showProblem);
// Fetched while the start page is being read, so that it does not hold that page up.
const rooms = import("./room/page.js").catch(() => null);

/** @param {string} id @param {boolean} wasLoaded */
async function showRoom(id, wasLoaded) {
  const [client, module] = await Promise.all([session, rooms]);
  if (module) await module.roomPage(client, id, goTo, wasLoaded);
  else showNotice("The page did not load in full", "Reload it to go on.");
}

/**
 * The way into a new room is no page load. So quickplay never sees its player go offline, and a TV
 * that follows a rematch stays in full screen.
 * @param {string} id
 */
function goTo(id) {
  history.pushState(null, "", roomPath(id));
  closeDialogs();
  showRoom(id, false).catch(showProblem);
}

// Back and Forward may change the address under a page, or bring back one whose socket is long closed.
addEventListener("popstate", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());

/** @param {string} what @param {(client: Client) => Promise<unknown>} show */
function load(what, show) {
  fill(byId("main"), html("p", { class: "card notice muted" }, `Opening the ${what}…`));
  session.then(show).catch(showProblem);
}

const roomId = roomInAddress();
const { ladder, around, player } = Object.fromEntries(new URLSearchParams(location.search));
if (roomId) load("room", () => showRoom(roomId, true));
else if (!isAtHome()) showNotice("There is no such page", "Part of the link may be missing.");
else if (ladder !== undefined) load("leaderboard", (client) => leaderboardPage(client, ladder, around));
else if (player) load("profile", (client) => profilePage(client, player));
else homePage(session, goTo);

// These links are relative, and are followed after `goTo` has changed the address.
for (const link of document.querySelectorAll("a.brand, link[rel=icon]")) {
  link.setAttribute("href", /** @type {HTMLAnchorElement} */ (link).href);
}

byId("help").before(muteButton());
byId("help").onclick = () => showHelp();
