// A double tap is one press. Its second half would do the deed again, or hit whatever has taken the button's place.

import { html, topmost } from "./dom.js";

const DOUBLE_TAP_MILLISECONDS = 400;

/** @param {Event} event Buttons with `data-repeats`, such as digits, are meant to be hit quickly. */
const isForSinglePress = ({ target }) =>
  target instanceof Element && Boolean(target.closest("button:not([data-repeats])"));

addEventListener("click", (event) => {
  if (!event.detail || !isForSinglePress(event)) return;
  const shield = html("div", { class: "tap-shield" });
  Object.assign(shield.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  topmost().append(shield);
  setTimeout(() => shield.remove(), DOUBLE_TAP_MILLISECONDS);
});

addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && isForSinglePress(event)) event.preventDefault();
});
