// What kind of tournament it is.

/** @import { GameInfo } from "../shell/games.js" */

/** @type {Record<string, string>} */
export const SYSTEMS = { knockout: "Knock-out", round_robin: "Round robin", swiss: "Swiss" };

/** A user's game may have taken the name. @param {GameInfo} game */
export const isTournament = ({ name, options }) =>
  name === "tournament" && ["game", "system", "round_within"].every((option) => option in options.properties);
