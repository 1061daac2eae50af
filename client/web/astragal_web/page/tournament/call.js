// "Your match is ready": a bar under the masthead, on every screen, while a seat is being kept for this player.

import { byId, fill, html, topmost } from "../shell/dom.js";
import { isInvitation, onMyRooms } from "../shell/my-rooms.js";
import { toast } from "../shell/notices.js";
import { roomInAddress, roomPath } from "../shell/paths.js";

export function callToMatches() {
  const bar = html("div", { class: "call" });
  byId("main").before(bar);
  onMyRooms((rooms) => {
    const ready = rooms.filter((room) => isInvitation(room) && room.id !== roomInAddress());
    const oldest = ready.at(-1);
    if (!oldest) return fill(bar);
    const words = ready.length > 1 ? `${ready.length} of your matches are ready` : "Your match is ready";
    // A dialog covers the bar.
    if (!bar.hasChildNodes() && topmost() !== document.body) toast(words);
    const play = html("a", { class: "button small primary", href: roomPath(oldest.id) }, "Play");
    fill(bar, html("div", { class: "prompt" }, html("p", {}, html("strong", {}, words)), play));
  });
}
