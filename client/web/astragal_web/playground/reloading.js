// `astragal dev` adds this to every page. It shows what has gone wrong, and reloads the page after a save.
// It imports nothing and styles itself, since the page may be the game's own.

let save = new URL(import.meta.url).search.slice(1);
/** @type {WebSocket} */
let socket;

const [panel, text, dismiss] = ["aside", "pre", "button"].map((tag) => document.createElement(tag));
panel.role = "alert";
panel.style.cssText = `position: fixed; z-index: 99; inset: auto 8px 8px; max-height: 60vh; overflow: auto;
  padding: 12px; border: 2px solid #ff9783; border-radius: 12px; background: #2b1412; color: #fff`;
text.style.cssText =
  "margin: 0; padding: 0; background: none; white-space: pre-wrap; font: 13px/1.4 monospace";
dismiss.style.cssText = "float: right; margin-left: 8px; background: #fff; color: #000";
dismiss.textContent = "Dismiss";
dismiss.onclick = () => socket.send("read");
panel.append(dismiss, text);

/** @param {{save: string, broken: boolean, trouble: string}} news */
function hear(news) {
  text.textContent = news.trouble;
  dismiss.hidden = news.broken;
  if (news.trouble) document.body.append(panel);
  else panel.remove();
  if (news.broken || news.save === save) return;
  save = news.save;
  if (dispatchEvent(new Event("astragal:save", { cancelable: true }))) location.reload();
}

function listen(milliseconds = 50) {
  socket = new WebSocket(`ws://${location.host}/dev/news`);
  socket.onopen = () => (milliseconds = 50);
  socket.onmessage = ({ data }) => hear(JSON.parse(data));
  socket.onclose = () => setTimeout(listen, milliseconds, Math.min(2 * milliseconds, 3000));
}

if (location.pathname === "/") {
  const link = Object.assign(document.createElement("a"), {
    href: "/playground",
    className: "button primary",
  });
  link.append("Playground");
  link.style.cssText = "position: fixed; inset: auto 8px 8px auto";
  document.body.append(link);
}
listen();
