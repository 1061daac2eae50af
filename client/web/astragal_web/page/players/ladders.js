// The ladders that this server has, and their names.

import { servedGames } from "../shell/games.js";
import { labelFor } from "../shell/wording.js";

/** @import { Client } from "../../astragal.js" */

/** @param {string} ladder */
export const ladderName = (ladder) => (ladder === "ur-masters" ? "Ur, Masters rules" : labelFor(ladder));

/** Each game names the ladder of its default options. Ur has one more. @param {Client} client */
export async function servedLadders(client) {
  const games = await servedGames(client);
  return games.flatMap(({ ladder }) => (ladder === "ur" ? [ladder, "ur-masters"] : (ladder ?? [])));
}
