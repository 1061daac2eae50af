// The page's addresses, under whatever prefix it is served. This file is at ROOT + "web/shell/paths.js".

export const ROOT = new URL("../../", import.meta.url).pathname;

export const roomPath = (/** @type {string} */ id) => `${ROOT}r/${id}`;

/** The id of the room that the address names, if it names one. */
export const roomInAddress = () => /^r\/([^/]+)/.exec(location.pathname.slice(ROOT.length))?.[1];

export const isAtHome = () => ["", "web/index.html"].includes(location.pathname.slice(ROOT.length));
