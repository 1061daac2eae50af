// What a rated match did to the player's rating.

import { html } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { onUpdate } from "./view.js";

/** @import { Rating } from "../../astragal.js" */
/** @import { View } from "./view.js" */

/** A match is rated a moment after its end. These are the seconds before each look. */
const PAUSES = [0, 0.5, 1, 2, 4, 8, 16];
const NEVER_RATED = ["aborted", "closed", "no_show", "merged"];

/** None if the player has had a later match on that ladder. @param {View} view */
async function ratingAfter({ client, room, signal }) {
  const { commitment } = room.state.room;
  for (const seconds of PAUSES) {
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    if (signal.aborted) return;
    const { ratings } = await client.profile().catch(() => ({ ratings: {} }));
    const found = Object.values(ratings).find(({ last }) => last && commitment.startsWith(last.commitment));
    if (found) return found;
  }
}

/** @param {Rating} rating */
function badge({ rating, last }) {
  const change = last?.change ?? 0;
  const words = `Your rating: ${rating} (${change < 0 ? "−" : "+"}${Math.abs(change)})`;
  return html("p", { class: "verdict rating" }, icon("star"), words);
}

/** @param {View} view @param {() => void} onKnown @returns {() => HTMLElement | undefined} Draws it, once it is known. */
export function followRating(view, onKnown) {
  const { room } = view;
  /** @type {Rating | undefined} */
  let rating;

  async function look() {
    const { options, result } = room.state.room;
    if (!options.rated || room.seat === null || !result || NEVER_RATED.includes(result.how)) return;
    rating = await ratingAfter(view);
    if (rating) onKnown();
  }

  onUpdate(view, ({ events }) => events.some(({ type }) => type === "finished") && look());
  look();
  return () => rating && badge(rating);
}
