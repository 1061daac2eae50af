// A player, and what an operator may do about them.

import { button, field, html, menu, named, panel } from "../shell/dom.js";
import { toast } from "../shell/notices.js";
import { counting } from "../shell/wording.js";
import { get, request, wordsFor } from "./api.js";
import { roomListing } from "./listing.js";
import { ask, badge, facts, heading, item, moment, rows } from "./parts.js";

/** @import { Json } from "../../astragal.js" */
/** @import { Visit } from "./main.js" */

const RESTRICTIONS = {
  ban: { verb: "Ban", state: "Banned", effect: "is disconnected and kept out. Their clocks run on." },
  mute: { verb: "Mute", state: "Muted", effect: "can play, but cannot chat." },
};

const SPANS = [
  ["3600", "An hour"],
  ["86400", "A day"],
  ["604800", "A week"],
  ["2592000", "30 days"],
  ["", "Until it is lifted"],
];

/** Two players may share a name, so a question gives the id too. @param {Json} profile */
const identified = ({ name, player }) => html("b", {}, name && [named(name), " · "], named(player));

/** @param {Json} profile @param {keyof typeof RESTRICTIONS} kind @param {Json | null} inForce @param {() => void} reload */
function restrictionItem(profile, kind, inForce, reload) {
  const { verb, state, effect } = RESTRICTIONS[kind];
  const path = ["players", profile.player, kind];

  function impose() {
    const span = menu(SPANS, "86400");
    const reason = html("input", { maxlength: 300 });
    const send = () =>
      request("PUT", path, { body: { seconds: Number(span.value) || null, reason: reason.value } });
    ask(
      { question: `${verb} this player?`, verb, done: `${state}.`, send, then: reload },
      html("p", {}, identified(profile), ` ${effect}`),
      profile.player.startsWith("guest:") && html("p", {}, "A guest can come back as a new one."),
      field("For how long", span),
      field("Reason, which they are shown", reason),
    );
  }

  const lift = () =>
    request("DELETE", path).then(
      () => (toast(`The ${kind} is lifted.`), reload()),
      (error) => toast(wordsFor(error)),
    );

  if (!inForce)
    return item(html("div", { class: "row spread" }, `Not ${state.toLowerCase()}`, button(verb, impose)));
  const until = inForce.seconds === null ? "it is lifted" : moment(Date.now() / 1000 + inForce.seconds);
  return item(
    html("div", { class: "row spread" }, badge(state, "is-bad"), button(`Lift the ${kind}`, lift)),
    html("p", {}, `Until ${until}`, inForce.reason && [": ", named(inForce.reason)]),
  );
}

/** @param {Json} profile @param {() => void} reload */
function erasureItem(profile, reload) {
  const send = () => request("DELETE", ["players", profile.player]);
  const erase = () =>
    ask(
      { question: "Erase this player?", verb: "Erase", done: "Erased.", send, then: reload },
      html(
        "p",
        {},
        identified(profile),
        " loses their name, ratings, gear and list of rooms, and their chat in finished rooms.",
      ),
      html("p", {}, "This cannot be undone, and it is not a ban."),
    );
  return item(html("div", { class: "row spread" }, "Their name, ratings and chat", button("Erase", erase)));
}

/** @param {[string, Json]} entry */
const ratingItem = ([ladder, { rating, rank, games }]) =>
  item(html("b", {}, ladder), `${rating} after ${counting(games, "game")}, rank ${rank}`);

/** @param {Visit} visit */
export async function playerScreen({ asked, signal, reload }) {
  const path = ["players", asked.get("player") ?? ""];
  const [profile, { ban, mute }] = await Promise.all([
    get(path, { signal }),
    get([...path, "restrictions"], { signal }),
  ]);
  const measures = [
    restrictionItem(profile, "ban", ban, reload),
    restrictionItem(profile, "mute", mute, reload),
    erasureItem(profile, reload),
  ];
  const rooms = (/** @type {string | null} */ status) => roomListing([...path, "rooms"], { status }, signal);
  return [
    heading(named(profile.name ?? "No name known"), reload),
    facts({ "Player’s id": html("bdi", { class: "id" }, profile.player) }),
    html(
      "div",
      { class: "halves" },
      html(
        "div",
        { class: "column" },
        panel("Measures", "card", rows(measures, "")),
        panel("Ratings", "card", rows(Object.entries(profile.ratings).map(ratingItem), "None.")),
      ),
      html(
        "div",
        { class: "column" },
        panel("Unfinished rooms", "card", rooms(null)),
        panel("Finished rooms", "card", rooms("finished")),
      ),
    ),
  ];
}
