/** One of a node's own paths. Whatever comes before it is the prefix under which the node is served. */
const ROUTE =
  /(\/(ws|(web\/)?astragal\.js|r\/[^/]+|api\/(results|rooms(\/[^/]+\/record)?)|healthz|readyz))?\/?$/;

/**
 * A node's websocket address, from that, its root or another of its addresses.
 * @param prefixed Whether a path that does not end in /ws is read as having a prefix, or ignored.
 */
export function socketUrl(address: string, prefixed: boolean) {
  if (!/^(http|ws)s?:\/\//i.test(address)) {
    throw new TypeError(`url must start with ws://, wss://, http:// or https://, not "${address}"`);
  }
  const url = new URL(address);
  const counts = url.pathname.endsWith("/ws") || (prefixed && !url.pathname.endsWith(".html"));
  const prefix = counts ? url.pathname.replace(ROUTE, "") : "";
  return `${url.protocol.replace("http", "ws")}//${url.host}${prefix}/ws`;
}

/** The id or the short code in whatever a person has pasted: one of those, or a link. */
export function roomName(pasted: string) {
  const id = (/\/r\/([^/?#]+)\/?\s*([?#]|$)/.exec(pasted)?.[1] ?? pasted).trim().toLowerCase();
  const code = id.replace(/[\s-]/g, "");
  return isCode(code) ? code : id;
}

export const isCode = (name: string) => /^[0-9a-z]{6}$/.test(name);
