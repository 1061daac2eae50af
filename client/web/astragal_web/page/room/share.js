import { button, html } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { openDialog, toast } from "../shell/notices.js";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** This room's link, with the ways of passing it on that this browser has. */
export function linkBox() {
  const url = location.origin + location.pathname;
  const input = html("input", { readonly: true, value: url, "aria-label": "Link to this room" });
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

export function shareButton() {
  const explanation = "Anyone with this link can watch, on a phone or a TV.";
  return button([icon("link"), "Share"], () =>
    openDialog("Share this room", html("p", {}, explanation), linkBox()),
  );
}
