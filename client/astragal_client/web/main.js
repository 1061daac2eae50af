// Shows the page that the address names. Leaving a room is an ordinary page load, which clears up after it.

import { homePage } from "./home/page.js";
import { roomPage } from "./room/page.js";
import { byId } from "./shell/dom.js";
import { showProblem } from "./shell/notices.js";
import { openSession } from "./shell/session.js";
import { showHelp } from "./ur/help.js";

const session = openSession();
session.catch(showProblem);

/** @param {string} id */
function showRoom(id) {
  session.then((client) => roomPage(client, id)).catch(showProblem);
}

const [, roomId] = /^\/r\/([^/]+)/.exec(location.pathname) ?? [];
if (roomId) {
  showRoom(roomId);
} else {
  // The way into a new room keeps the socket, so that quickplay never sees its player go offline.
  homePage(session, (id) => {
    history.pushState(null, "", `/r/${id}`);
    addEventListener("popstate", () => location.reload());
    showRoom(id);
  });
}

byId("help").onclick = () => showHelp();
