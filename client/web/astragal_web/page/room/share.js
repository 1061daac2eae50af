import { button, html } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { openDialog, toast } from "../shell/notices.js";
import { roomPath } from "../shell/paths.js";

/** @import { Room } from "../../astragal.js" */

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** A link, with the ways of passing it on that this browser has. @param {string} url @param {string} label */
export function linkBox(url, label) {
  const input = html("input", { readonly: true, value: url, "aria-label": label });
  input.onfocus = () => input.select();

  async function copy() {
    input.select();
    // A page served over plain http has no navigator.clipboard.
    const copied = await navigator.clipboard?.writeText(url).then(
      () => true,
      () => false,
    );
    toast(copied || document.execCommand("copy") ? "Link copied" : "Copy the selected link");
  }

  // Closing the share sheet rejects, and is no failure.
  const share = () => navigator.share({ url }).catch(() => {});
  return html(
    "div",
    { class: "link-box" },
    input,
    button("Copy link", copy, { class: "primary" }),
    "share" in navigator && button("Share", share),
    LOOPBACK.test(location.hostname) && html("small", {}, "This address works only on this computer."),
  );
}

/** @param {Room} room */
export const roomLinkBox = (room) => linkBox(location.origin + roomPath(room.id), "Link to this room");

/** @param {Room} room */
export function shareButton(room) {
  const explanation = room.state.room.options.private
    ? "This room is private: the link works only for its players."
    : "Anyone with this link can watch, on a phone or a TV.";
  return button([icon("link"), "Share"], () =>
    openDialog("Share this room", html("p", {}, explanation), roomLinkBox(room)),
  );
}
