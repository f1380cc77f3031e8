// The WebSocket to Deskmate: whole panels come in, and requests go out. It reconnects unless locked out.

const LOCKED_OUT = 4401;
const RECONNECT_MS = { first: 250, longest: 2000 };

const panels = {};
const watchers = [];
let socket = null;
let reconnectMs = RECONNECT_MS.first;

/** Calls `show` with these panels once all have come, and whenever any comes again. */
export function watch(names, show) {
  watchers.push({ names, show });
}

/** Returns whether the request was sent. */
export function send(type, fields = {}) {
  const open = panels.connection?.state === "open";
  if (open) socket.send(JSON.stringify({ type, ...fields }));
  return open;
}

export function connect() {
  // A link pasted into a page that is already open changes the fragment, and loads nothing.
  addEventListener("hashchange", () => saveToken() && location.reload());
  saveToken();
  openSocket();
}

/** Uses localStorage, which is private to this port. A cookie is not. */
function saveToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
  return token;
}

function openSocket() {
  const token = localStorage.getItem("token");
  if (!token) return update({ connection: { state: "locked" } });
  socket = new WebSocket(new URL("ws", location.href.replace(/^http/, "ws")));
  socket.onopen = () => socket.send(token);
  socket.onmessage = ({ data }) => {
    const changed = JSON.parse(data);
    if (panels.connection?.state !== "open") changed.connection = { state: "open" };
    reconnectMs = RECONNECT_MS.first;
    update(changed);
    send("shown");
  };
  socket.onclose = ({ code, reason }) => {
    if (code === LOCKED_OUT) return update({ connection: { state: "locked" } });
    update({ connection: { state: "closed", reason } });
    setTimeout(openSocket, reconnectMs);
    reconnectMs = Math.min(2 * reconnectMs, RECONNECT_MS.longest);
  };
}

function update(changed) {
  Object.assign(panels, changed);
  for (const { names, show } of watchers) {
    if (!names.some((name) => name in changed) || !names.every((name) => name in panels)) continue;
    try {
      show(...names.map((name) => panels[name]));
    } catch (error) {
      reportError(error); // one broken part must not freeze the others
    }
  }
}
