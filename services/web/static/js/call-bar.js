// The buttons that make this page the microphone, the loudspeaker and the camera.

import { Call } from "./call.js";
import { byId, h, setText } from "./dom.js";
import { watch } from "./connection.js";

const MEDIA = {
  audio: {
    device: "microphone",
    // Deskmate removes its own echo, and the browser's filters would take part of the user with it.
    constraints: { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1, latency: 0 },
    words: {
      free: ["Talk", "Use this page as microphone and loudspeaker."],
      taken: ["Take over", "Another tab is connected."],
      dialling: ["Cancel", "Connecting the microphone…"],
      live: ["Hang up", "This page is connected."],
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

watch(["calls", "phone", "connection"], (remotes, phone, connection) => {
  for (const call of calls) {
    if (connection.state === "locked") call.stop();
    call.follow(connection.state === "open" ? remotes[call.medium] : null, phone?.stun_url);
    // A missing entry only means not known yet, because a call outlasts a restart of `web`.
    if (remotes[call.medium] === null) call.letGo();
  }
});

watch(["phone"], (phone) => {
  byId("phone").hidden = !phone || location.protocol === "https:";
  if (!phone) return;
  byId("phone-code").src = phone.code;
  setText(byId("phone-address"), phone.address);
  setText(byId("phone-fingerprint"), phone.fingerprint);
});
