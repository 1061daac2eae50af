import { svg } from "./dom.js";

const PATHS = {
  back: "M15 6l-6 6 6 6",
  bell: "M6 17v-6a6 6 0 0112 0v6l2 2H4zM10 22h4",
  bolt: "M13 3L5 14h6l-1 7 8-11h-6z",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  check: "M12 3l7 3v5c0 5-3 8-7 10-4-2-7-5-7-10V6zM9 12l2 2 4-4",
  close: "M6 6l12 12M18 6L6 18",
  coin: "M12 4a8 8 0 100 16 8 8 0 000-16zM12 9a3 3 0 100 6 3 3 0 000-6z",
  cup: "M7 4h10v6a5 5 0 01-10 0zM7 6H4v1a4 4 0 003 4M17 6h3v1a4 4 0 01-3 4M12 15v5M8 20h8",
  die: "M5 4h14a1 1 0 011 1v14a1 1 0 01-1 1H5a1 1 0 01-1-1V5a1 1 0 011-1zM8.5 8.5v.01M12 12v.01M15.5 15.5v.01",
  erase: "M9 5h11v14H9l-6-7zM12 9.5l5 5M17 9.5l-5 5",
  expand: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  eye: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM12 9a3 3 0 100 6 3 3 0 000-6z",
  first: "M17 6l-6 6 6 6M7 6v12",
  flag: "M6 21V4M6 5h12l-3 4 3 4H6",
  last: "M7 6l6 6-6 6M17 6v12",
  link: "M10 14a4 4 0 006 0l3-3a4 4 0 00-6-6l-1 1M14 10a4 4 0 00-6 0l-3 3a4 4 0 006 6l1-1",
  minus: "M5 12h14",
  more: "M5 11.5v1M12 11.5v1M19 11.5v1",
  muted: "M4 9v6h4l5 4V5L8 9zM17 9.5l5 5M22 9.5l-5 5",
  next: "M9 6l6 6-6 6",
  pause: "M9 5v14M15 5v14",
  play: "M8 5l11 7-11 7z",
  plus: "M5 12h14M12 5v14",
  send: "M5 12h14M13 6l6 6-6 6",
  sound: "M4 9v6h4l5 4V5L8 9zM16.5 9a4 4 0 010 6M19 6a8 8 0 010 12",
  star: "M12 3l2.7 5.8 6.3.8-4.6 4.4 1.2 6.3-5.6-3.1-5.6 3.1 1.2-6.3L3 9.6l6.3-.8z",
  tally: "M6 5v14M10 5v14M14 5v14M18 5v14M3 16l18-8",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 010 10h-3",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.01",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
