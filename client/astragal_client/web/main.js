// Shows the page that the address names. Leaving a room is an ordinary page load, which clears up after it.

import { homePage } from "./home/page.js";
import { byId } from "./shell/dom.js";
import { showNotice, showProblem } from "./shell/notices.js";
import { openSession } from "./shell/session.js";
import { showHelp } from "./ur/help.js";

const session = openSession();
session.catch(showProblem);
// Fetched while the start page is being read, so that it does not hold that page up.
const rooms = import("./room/page.js").catch(() => null);

/** @param {string} id */
async function showRoom(id) {
  const [client, module] = await Promise.all([session, rooms]);
  if (module) await module.roomPage(client, id);
  else showNotice("The page did not load in full", "Reload it to go on.");
}

const [, roomId] = /^\/r\/([^/]+)/.exec(location.pathname) ?? [];
if (roomId) {
  showRoom(roomId).catch(showProblem);
} else {
  // The way into a new room keeps the socket, so that quickplay never sees its player go offline.
  homePage(session, (id) => {
    history.pushState(null, "", `/r/${id}`);
    addEventListener("popstate", () => location.reload());
    showRoom(id).catch(showProblem);
  });
}

byId("help").onclick = () => showHelp();
