// What this browser remembers. Storage may be forbidden, full or edited, and the page works without it.

import { ROOT } from "./paths.js";

// Installations that share an origin share its storage, and each has its own players.
const SCOPE = `astragal${ROOT.slice(0, -1)}`;

// A tab remembers apart from the others if its own storage holds a token.
let isApart = true;
isApart = recall("token", "") !== "";

function store() {
  return isApart ? sessionStorage : localStorage;
}

/** @template T @param {string} key @param {T} otherwise Also says which type to expect. @returns {T} */
export function recall(key, otherwise) {
  try {
    const value = JSON.parse(store().getItem(`${SCOPE}.${key}`) ?? "null");
    return value?.constructor === otherwise?.constructor ? value : otherwise;
  } catch {
    return otherwise;
  }
}

/** @param {string} key @param {unknown} value */
export function remember(key, value) {
  try {
    store().setItem(`${SCOPE}.${key}`, JSON.stringify(value));
  } catch {
    // It will be asked for again.
  }
}

/** From now on, remember for this tab alone, and leave what the browser has as it is. */
export function setTabApart() {
  isApart = true;
}

/** Forget this tab's own player. False if it had none. */
export function rejoinOtherTabs() {
  if (!isApart) return false;
  remember("token", "");
  isApart = false;
  return true;
}
