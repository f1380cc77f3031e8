// The camera's overlay. Each frame is asked for, and only while it could be seen.

import { advice } from "./advice.js";
import { byId } from "./dom.js";
import { send, watch } from "./connection.js";

const picture = byId("frame");
const button = byId("camera-switch");
let wanted = localStorage.getItem("camera") !== "hidden";
let inView = false;
let problem = "";

watch(["health", "connection"], ({ vision }, connection) => {
  if (connection.state !== "open") problem = "There is no picture while Deskmate is disconnected.";
  else if (!vision) problem = "The camera is turned off.";
  else problem = vision.state === "ready" ? "" : vision.detail || "The camera is starting…";
  update();
});

watch(["frame"], (frame) => {
  picture.src = frame;
  update();
});

button.addEventListener("click", () => {
  wanted = !wanted;
  localStorage.setItem("camera", wanted ? "shown" : "hidden");
  update();
});

document.addEventListener("visibilitychange", update);

new IntersectionObserver((changes) => {
  inView = changes.at(-1).isIntersecting;
  update();
}).observe(picture.closest("section"));

function update() {
  const showing = wanted && !problem;
  if (!showing) picture.removeAttribute("src"); // an old picture would pass for a live one
  picture.hidden = !picture.hasAttribute("src");
  button.hidden = Boolean(problem);
  button.textContent = wanted ? "Hide the picture" : "Show the picture";
  const idle = wanted ? "Waiting for a frame…" : "The camera is on, whether or not it is shown here.";
  byId("camera-note").replaceChildren(...advice(problem || idle));
  byId("camera-note").hidden = !picture.hidden;
  if (showing && inView && !document.hidden) send("preview_requested");
}
