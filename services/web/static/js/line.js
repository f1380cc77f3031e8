// The line to Deskmate: panels come in whole, and requests go out. It redials until locked out.

const LOCKED_OUT = 4401;
const REDIAL_MS = { first: 250, longest: 2000 };

const panels = {};
const watchers = [];
let socket = null;
let redialMs = REDIAL_MS.first;

/** Calls `show` with these panels once all have come, and whenever any comes again. */
export function watch(names, show) {
  watchers.push({ names, show });
}

/** Says whether the request went out. */
export function send(type, fields = {}) {
  const open = panels.line?.state === "open";
  if (open) socket.send(JSON.stringify({ type, ...fields }));
  return open;
}

export function connect() {
  // A link pasted into a page that is already open changes the fragment, and loads nothing.
  addEventListener("hashchange", () => keepToken() && location.reload());
  keepToken();
  dial();
}

/** Storage belongs to this port alone, which a cookie would not. */
function keepToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
  return token;
}

function dial() {
  const token = localStorage.getItem("token");
  if (!token) return take({ line: { state: "locked" } });
  socket = new WebSocket(new URL("line", location.href.replace(/^http/, "ws")));
  socket.onopen = () => socket.send(token);
  socket.onmessage = ({ data }) => {
    const news = JSON.parse(data);
    if (panels.line?.state !== "open") news.line = { state: "open" };
    redialMs = REDIAL_MS.first;
    take(news);
    send("shown");
  };
  socket.onclose = ({ code, reason }) => {
    if (code === LOCKED_OUT) return take({ line: { state: "locked" } });
    take({ line: { state: "closed", reason } });
    setTimeout(dial, redialMs);
    redialMs = Math.min(2 * redialMs, REDIAL_MS.longest);
  };
}

function take(news) {
  Object.assign(panels, news);
  for (const { names, show } of watchers) {
    if (!names.some((name) => name in news) || !names.every((name) => name in panels)) continue;
    try {
      show(...names.map((name) => panels[name]));
    } catch (error) {
      reportError(error); // one broken part must not freeze the others
    }
  }
}
