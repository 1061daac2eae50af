// A room's link. It opens as a spectator; the server gives a seated player their seat back.

import { scoreboardView } from "../scoreboard/view.js";
import { byId } from "../shell/dom.js";
import { showDeadLink, showRefusal, toast } from "../shell/notices.js";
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
  const room = await client
    .join(id.replace(/^(%20)+|(%20|[.,)])+$/g, ""), { as: "spectator", history: true })
    .catch((error) => {
      if (error.code === "no_room") forgetRoom(id);
      throw error;
    });
  let lifetime = new AbortController();
  let shown = viewFor(room);

  function show() {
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
    if (update.reset || viewFor(room) !== shown) show();
  });
  room.on("rematch", (event) => {
    lifetime.abort();
    document.querySelector("dialog")?.close();
    room.leave().catch(showRefusal);
    goTo(event.room);
  });
  room.onGone(() => {
    lifetime.abort();
    forgetRoom(room.id);
    showDeadLink();
  });

  noteRoom(room);
  show();
}
