// How each service is, and the one line at the top that sums it up.

import { advice } from "./advice.js";
import { byId, h, setText, sync } from "./dom.js";
import { watch } from "./line.js";

const WORDS = { silent: "not answering" };

watch(["health"], (health) => {
  sync(byId("health"), Object.entries(health), ([name, { state, detail, machine }]) =>
    h(
      "li.status",
      { "data-state": state },
      machine ? `${name} on ${machine}` : name,
      h(state === "ready" ? "span.unseen" : "span", {}, ` is ${WORDS[state] ?? state}`),
      detail && h("p.quiet", {}, advice(detail)),
    ),
  );
});

watch(["line"], (line) => {
  if (line.state === "closed") sumUp("silent", line.reason || "Deskmate is away. Reconnecting…");
});

watch(["health", "line"], (health, line) => {
  if (line.state !== "open") return;
  const those = (state) => Object.keys(health).filter((name) => health[name].state === state);
  if (those("silent").length) sumUp("silent", `No answer from ${those("silent").join(", ")}`);
  else if (those("starting").length) sumUp("starting", "Starting…");
  else if (those("unavailable").length) sumUp("unavailable", `Running without ${those("unavailable").join(", ")}`);
  else sumUp("ready", "Ready");
});

function sumUp(state, text) {
  byId("status").dataset.state = state;
  setText(byId("status"), text);
}
