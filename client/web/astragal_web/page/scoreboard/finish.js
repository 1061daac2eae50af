import { attempt } from "../room/view.js";
import { field, menu } from "../shell/dom.js";
import { confirmThen } from "../shell/notices.js";

/** @import { Room } from "../../astragal.js" */

const BEST = [
  ["highest", "The highest score"],
  ["lowest", "The lowest score"],
  ["", "Nobody"],
];

/** A game that its rules have not decided goes by the scores as they stand. @param {Room} room */
export function askToFinish(room) {
  if (room.state.game.decision) return attempt(room, { type: "finish" });
  const best = menu(BEST, countsDownToWin(room) ? "lowest" : "highest");
  const finish = () => attempt(room, { type: "finish", best: best.value || undefined });
  confirmThen("Finish the game now?", "Finish", finish, field("Who wins", best));
}

/** As in darts; lives count down too, but to a defeat. @param {Room} room */
function countsDownToWin(room) {
  const { step_method, victory, defeat } = room.state.room.options;
  return victory ? step_method === "dec" : Boolean(defeat) && step_method === "inc";
}
