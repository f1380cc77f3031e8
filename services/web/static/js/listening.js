// Whether Deskmate is listening, and the ways to change that. The sign shows only what `audio` says.

import { byId, setText } from "./dom.js";
import { send, watch } from "./connection.js";

const [sign, mode, mute, hold] = ["ear", "mode", "mute", "hold"].map(byId);
let now = null; // null while nothing could listen
let holding = false;

watch(["listening", "health", "connection"], (listening, { audio }, connection) => {
  now = connection.state === "open" && audio?.state === "ready" ? listening : null;
  byId("listening").hidden = !audio || audio.state === "waiting"; // the Talk button already shows this
  mode.disabled = mute.disabled = !now;
  hold.hidden = !now || now.muted || now.mode === "vad";
  if (hold.hidden) release();
  setText(hold, now?.mode === "wake-word" ? "Wake" : "Hold to talk");
  const [state, text] = now ? describe(now) : ["shut", "No microphone"];
  sign.dataset.state = state;
  setText(sign, text);
  if (now) mode.value = now.mode;
  setText(mute, now?.muted ? "Unmute" : "Mute");
});

function describe({ mode, muted, open, wake_phrase: phrase }) {
  if (muted) return ["muted", "Muted"];
  if (open) return ["open", "Listening"];
  return ["shut", mode === "wake-word" ? `Waiting for “${phrase}”` : "Not listening"];
}

const ask = (change) => now && send("listening_requested", change);

function press() {
  if (holding || hold.hidden) return;
  holding = true;
  ask({ talking: true });
}

function release() {
  if (holding) send("listening_requested", { talking: false });
  holding = false;
}

function nextMode() {
  ask({ mode: mode.options[(mode.selectedIndex + 1) % mode.length].value });
}

mode.addEventListener("change", () => ask({ mode: mode.value }));
mute.addEventListener("click", () => ask({ muted: !now.muted }));

hold.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  hold.setPointerCapture(event.pointerId); // so that it ends wherever the pointer is let go
  press();
});
hold.addEventListener("lostpointercapture", release);
hold.addEventListener("contextmenu", (event) => event.preventDefault()); // a long touch opens one

// A window that has lost focus gets no keyup event.
addEventListener("blur", release);
document.addEventListener("visibilitychange", release);

// As in the terminal. Not letters: typing beside the box by mistake would open the microphone.
const HOTKEYS = { F2: () => mute.click(), F3: nextMode };

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  const act = isTalkKey(event) ? press : HOTKEYS[event.key];
  if (!act || !now) return;
  event.preventDefault();
  if (!event.repeat) act();
});

addEventListener("keyup", ({ key }) => [" ", "Enter"].includes(key) && release());

/** Space, wherever it is not needed. The list of modes, which has just been used, has other keys. */
function isTalkKey({ key, target, isComposing }) {
  if (hold.hidden || isComposing) return false;
  if (target === hold) return key === " " || key === "Enter";
  const taken = target.matches("button, summary, textarea:not(:placeholder-shown)");
  return key === " " && !taken;
}
