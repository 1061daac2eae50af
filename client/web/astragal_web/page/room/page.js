// A room's link. It opens as a spectator; the server gives a seated player their seat back.

import { scoreboardView } from "../scoreboard/view.js";
import { byId } from "../shell/dom.js";
import { showProblem, showRefusal, toast } from "../shell/notices.js";
import { roomPath } from "../shell/paths.js";
import { urView } from "../ur/view.js";
import { otherGameView } from "./other-game.js";
import { forgetRoom, noteRoom } from "./recent.js";
import { waitingView } from "./waiting.js";
import { describeSeats } from "./words.js";

/** @import { Client, Room } from "../../astragal.js" */

/** @param {Room} room */
function viewFor({ state }) {
  if (state.room.status === "waiting") return waitingView;
  if (state.game && state.room.game === "ur") return urView;
  if (state.game && state.room.game === "scoreboard") return scoreboardView;
  return otherGameView;
}

/** @param {Client} client @param {string} id @param {(room: string) => void} goTo */
export async function roomPage(client, id, goTo) {
  const target = id.replace(/^(%20)+|(%20|[.,)])+$/g, "");
  const room = await client
    .join(target, { as: "spectator", history: true })
    .catch((error) => {
      // A private room cannot be watched, so opening its link takes a free seat.
      if (error.code === "forbidden") return client.join(target, { history: true });
      throw error;
    })
    .catch((error) => {
      if (error.code === "no_room") forgetRoom(id);
      throw error;
    });
  let lifetime = new AbortController();
  let shown = viewFor(room);

  function show() {
    // The address was a short code, or quickplay has moved us.
    if (id !== room.id) {
      forgetRoom(id);
      id = room.id;
      history.replaceState(null, "", roomPath(id));
    }
    lifetime.abort();
    lifetime = new AbortController();
    shown = viewFor(room);
    document.title = `${describeSeats(room.state.room.seats)} · Astragal`;
    byId("help").hidden = room.state.room.game !== "ur";
    byId("main").replaceChildren(shown({ client, room, signal: lifetime.signal }));
    scrollTo(0, 0);
  }

  room.onUpdate((update) => {
    if (update.state.room) noteRoom(room);
    if (update.reset) toast("The game has been reloaded from the server.");
    if (update.reset || id !== room.id || viewFor(room) !== shown) show();
  });
  room.on("rematch", (event) => {
    lifetime.abort();
    document.querySelector("dialog")?.close();
    room.leave().catch(showRefusal);
    goTo(event.room);
  });
  room.onGone((why) => {
    lifetime.abort();
    forgetRoom(room.id);
    showProblem(why);
  });

  noteRoom(room);
  show();
}
