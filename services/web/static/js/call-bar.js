// The buttons that make this page the microphone, the loudspeaker and the camera.

import { Call } from "./call.js";
import { byId, h, setText } from "./dom.js";
import { watch } from "./line.js";

const MEDIA = {
  audio: {
    device: "microphone",
    // Deskmate removes its own echo, and the browser's filters would take part of the user with it.
    constraints: { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1, latency: 0 },
    words: {
      free: ["Talk", "Use this page as microphone and loudspeaker."],
      taken: ["Take over", "The line is taken by another tab."],
      dialling: ["Cancel", "Connecting the microphone…"],
      live: ["Hang up", "This page has the line."],
    },
  },
  video: {
    device: "camera",
    constraints: { width: 640, height: 480, frameRate: 8, facingMode: "user" }, // vision looks 4 times a second
    words: {
      free: ["Share camera", "Deskmate cannot see you."],
      taken: ["Take over camera", "Another tab is the camera."],
      dialling: ["Cancel", "Connecting the camera…"],
      live: ["Stop camera", "Deskmate sees through this page."],
    },
  },
};

const calls = Object.entries(MEDIA).map(([medium, { device, constraints, words }]) => {
  const click = () => (["free", "taken"].includes(call.state) ? call.start() : call.stop());
  const button = h("button", { type: "button", click });
  const note = h("span", { role: "status" });
  const row = h("p", { id: `call-${medium}`, hidden: "" }, button, note);
  const changed = () => {
    const [action, situation] = words[call.state] ?? ["", ""];
    row.hidden = !action;
    row.dataset.state = call.state;
    button.classList.toggle("primary", medium === "audio" && call.state === "free");
    note.classList.toggle("failed", Boolean(call.problem));
    setText(button, action);
    setText(note, call.problem || situation);
  };
  const call = new Call({ medium, device, constraints, changed });
  byId("calls").append(row);
  return call;
});

watch(["calls", "phone", "line"], (lines, phone, line) => {
  for (const call of calls) {
    if (line.state === "locked") call.stop();
    call.follow(line.state === "open" ? lines[call.medium] : null, phone?.stun_url);
    // A line that is only missing is not known yet: a call outlasts a restart of `web`.
    if (lines[call.medium] === null) call.letGo();
  }
});

watch(["phone"], (phone) => {
  byId("phone").hidden = !phone || location.protocol === "https:";
  if (!phone) return;
  byId("phone-code").src = phone.code;
  setText(byId("phone-address"), phone.address);
  setText(byId("phone-fingerprint"), phone.fingerprint);
});
