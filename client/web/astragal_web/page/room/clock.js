import { fill, html } from "../shell/dom.js";
import { keepTicking } from "./view.js";

/** @import { View } from "./view.js" */

const LOW_SECONDS = 10;

/** @param {number} seconds */
function format(seconds) {
  const whole = Math.ceil(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  if (hours >= 24) return `${Math.floor(hours / 24)} d ${hours % 24} h`;
  const parts = hours ? [hours, minutes, whole % 60] : [minutes, whole % 60];
  return parts.map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":");
}

/** A seat's clock, if the room has clocks. It is the server that calls time. @param {View} view @param {number} seat */
export function clock(view, seat) {
  const { client, room } = view;
  if (!room.state.clock) return null;
  const element = html("span", { class: "clock", role: "timer" });
  keepTicking(view, () => {
    if (!room.state.clock) return;
    const { left, running, at } = room.state.clock;
    const isRunning = running.includes(seat);
    const seconds = Math.max(0, left[seat] - (isRunning ? Math.max(0, client.now() - at) : 0));
    fill(element, format(seconds));
    element.classList.toggle("running", isRunning);
    element.classList.toggle("low", isRunning && seconds < LOW_SECONDS);
  });
  return element;
}
