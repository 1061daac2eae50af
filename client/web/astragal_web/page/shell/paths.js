// The page's addresses, under whatever prefix it is served. This file is at ROOT + "web/shell/paths.js".

export const ROOT = new URL("../../", import.meta.url).pathname;

export const roomPath = (/** @type {string} */ id) => `${ROOT}r/${id}`;

/** The id of the room that the address names, if it names one. */
export const roomInAddress = () => /^r\/([^/]+)/.exec(location.pathname.slice(ROOT.length))?.[1];

export const isAtHome = () => ["", "web/index.html"].includes(location.pathname.slice(ROOT.length));

// These are queries of the start page, since a player's id may hold anything.
export const profilePath = (/** @type {string} */ player) => `${ROOT}?${new URLSearchParams({ player })}`;

/** @param {string} [ladder] By default the first. @param {string} [around] A player. */
export const ladderPath = (ladder = "", around) =>
  `${ROOT}?${new URLSearchParams({ ladder, ...(around && { around }) })}`;
