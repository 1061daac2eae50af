// Calling a player back: a chime, and a system notification if they are looking elsewhere.

import { button, fill } from "./dom.js";
import { icon } from "./icons.js";
import { ROOT, roomInAddress, roomPath } from "./paths.js";
import { recall, remember } from "./storage.js";

/** @import { Attributes } from "./dom.js" */

const CHIME_HERTZ = [660, 880];

/** @type {AudioContext | undefined} */
let audio;
// Browsers let sound start only from a gesture.
for (const gesture of ["click", "keydown"])
  addEventListener(gesture, () => isMuted || (audio ??= new AudioContext()).resume());

let isMuted = recall("muted", false);
addEventListener("storage", () => setMuted(recall("muted", false)));

const mute = button("", toggleMute, { class: "quiet square", "aria-label": "Mute", "data-repeats": true });
setMuted(isMuted);

/** @param {boolean} muted */
function setMuted(muted) {
  isMuted = muted;
  mute.ariaPressed = `${muted}`;
  mute.title = muted ? "Sound and notifications are off" : "Sound and notifications are on";
  fill(mute, icon(muted ? "muted" : "sound"));
}

function toggleMute() {
  setMuted(!isMuted);
  remember("muted", isMuted);
}

export const muteButton = () => mute;

/** @param {AudioContext} context */
function chime(context) {
  CHIME_HERTZ.forEach((frequency, index) => {
    const start = context.currentTime + index * 0.12;
    const [tone, volume] = [new OscillatorNode(context, { frequency }), new GainNode(context)];
    volume.gain.setValueAtTime(0.12, start).exponentialRampToValueAtTime(0.001, start + 0.35);
    tone.connect(volume).connect(context.destination);
    tone.start(start);
    tone.stop(start + 0.35);
  });
}

/** @param {string} title @param {string} body @param {string} room A later alert for it replaces this one. */
export function alertPlayer(title, body, room) {
  if (isMuted) return;
  if (audio) chime(audio);
  if (document.hasFocus() || window.Notification?.permission !== "granted") return;
  try {
    const note = new Notification(title, { body, tag: room, icon: `${ROOT}web/icon.svg` });
    note.onclick = () => {
      window.focus();
      if (roomInAddress() !== room) location.assign(roomPath(room));
    };
    addEventListener("focus", () => note.close(), { once: true });
  } catch {
    // Android takes notifications only from a service worker.
  }
}

/** Asks for leave to notify, if the browser has yet to be asked. @param {Attributes} [attributes] */
export function notifyButton(attributes) {
  if (!isSecureContext || window.Notification?.permission !== "default") return null;
  const ask = button(
    [icon("bell"), "Notify me"],
    async () => {
      ask.hidden = (await Notification.requestPermission()) !== "default";
    },
    attributes,
  );
  return ask;
}
