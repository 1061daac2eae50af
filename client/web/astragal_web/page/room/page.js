// A room's link: the room fills the page, and the address, the title and the alerts follow it.

import { scoreboardView } from "../scoreboard/view.js";
import { alertPlayer } from "../shell/alerts.js";
import { byId } from "../shell/dom.js";
import { gameInfo } from "../shell/games.js";
import { closeDialogs, showProblem, showRefusal, toast } from "../shell/notices.js";
import { roomPath } from "../shell/paths.js";
import { isTournament } from "../tournament/terms.js";
import { tournamentView } from "../tournament/view.js";
import { urView } from "../ur/view.js";
import { mountRoom } from "./mount.js";
import { openRoom } from "./open.js";
import { describeSeats } from "./words.js";

/** @import { Client, Room } from "../../astragal.js" */

const DRAWINGS = { ur: urView, scoreboard: scoreboardView };

/** @param {Room} room */
const isDue = ({ seat, state }) => seat !== null && state.turn.includes(seat);

/** Whoever opens their match of a tournament has come to play it. @param {Client} client @param {Room} room */
async function takeKeptSeat(client, room) {
  const { parent, reserve, status } = room.state.room;
  if (parent && status === "waiting" && room.seat === null && reserve?.includes(client.player))
    await client.join(room.id, { as: "player" }).catch(showRefusal);
}

/** @param {Room} room */
function showTitle(room) {
  const { game, seats } = room.state.room;
  const call = isDue(room) && game !== "scoreboard" ? "Your move · " : "";
  document.title = `${call}${game === "tournament" ? "Tournament" : describeSeats(seats)} · Astragal`;
}

/** @param {Room} room */
function alertWhenWanted(room) {
  let [wasDue, wasWaiting] = [isDue(room), room.state.room.status === "waiting"];
  room.onUpdate(() => {
    const { status, seats } = room.state.room;
    const hasStarted = wasWaiting && status === "playing" && room.seat !== null;
    if (hasStarted || (isDue(room) && !wasDue))
      alertPlayer(hasStarted ? "Your game has started" : "Your move", describeSeats(seats), room.id);
    [wasDue, wasWaiting] = [isDue(room), status === "waiting"];
  });
}

/**
 * @param {Client} client @param {string} id @param {(room: string) => void} goTo
 * @param {boolean} wasLoaded Whether the server gave this page for this very address.
 */
export async function roomPage(client, id, goTo, wasLoaded) {
  const room = await openRoom(client, id.replace(/^(%20)+|(%20|[.,)])+$/g, ""));
  await takeKeptSeat(client, room);
  const game = await gameInfo(client, room.state.room.game);
  if (game.page && !(wasLoaded && id === room.id)) return location.replace(`${roomPath(room.id)}/`);
  const lifetime = new AbortController();

  function beforeDrawing() {
    // The address was a short code, or quickplay has moved us.
    if (id !== room.id) {
      id = room.id;
      history.replaceState(null, "", roomPath(id));
    }
    byId("help").hidden = room.state.room.game !== "ur";
    scrollTo(0, 0);
  }

  room.onUpdate((update) => {
    if (update.reset) toast("The game has been reloaded from the server.");
    showTitle(room);
  });
  room.on("rematch", (event) => {
    lifetime.abort();
    closeDialogs();
    room.leave().catch(showRefusal);
    goTo(event.room);
  });
  room.onGone((why) => {
    lifetime.abort();
    showProblem(why);
  });
  // A tournament calls its entrants by its matches.
  if (!isTournament(game)) alertWhenWanted(room);
  showTitle(room);
  const drawings = isTournament(game) ? { tournament: tournamentView } : DRAWINGS;
  await mountRoom(byId("main"), client, room, { signal: lifetime.signal, drawings, beforeDrawing });
}
