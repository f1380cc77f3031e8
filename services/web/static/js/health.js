// How each service is, and the one line at the top that sums it up.

import { advice } from "./advice.js";
import { byId, h, setText, sync } from "./dom.js";
import { watch } from "./connection.js";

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

watch(["connection"], (connection) => {
  if (connection.state === "closed") showSummary("silent", connection.reason || "Deskmate is disconnected. Reconnecting…");
});

watch(["health", "connection"], (health, connection) => {
  if (connection.state !== "open") return;
  const those = (state) => Object.keys(health).filter((name) => health[name].state === state);
  if (those("silent").length) showSummary("silent", `No answer from ${those("silent").join(", ")}`);
  else if (those("starting").length) showSummary("starting", "Starting…");
  else if (those("unavailable").length) showSummary("unavailable", `Running without ${those("unavailable").join(", ")}`);
  else showSummary("ready", "Ready");
});

function showSummary(state, text) {
  byId("status").dataset.state = state;
  setText(byId("status"), text);
}
