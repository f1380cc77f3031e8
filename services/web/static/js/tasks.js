// Triggers, alerts and jobs, each with a button to cancel or dismiss it.

import { byId, h, sync } from "./dom.js";
import { clock, duration } from "./format.js";
import { send, watch } from "./connection.js";

const ALERT_STATES = { ringing: "Ringing", missed: "Missed" };

watch(["alerts", "triggers"], (alerts, triggers) => {
  sync(byId("triggers"), [...alerts, ...triggers], (it) =>
    it.state ? alertRow(it) : triggerRow(it),
  );
});

watch(["jobs"], (jobs) => {
  sync(byId("jobs"), jobs, ({ id, action }) =>
    action.kind === "search"
      ? row(id, action.query || "your last question", "Search")
      : row(id, action.request, "Chart"),
  );
});

function alertRow({ id, rule, due, state }) {
  const what = rule.say ?? [rule.type, rule.about].filter(Boolean).join(": ");
  return row(id, what, `${ALERT_STATES[state]} · Due ${clock(due)}`, "Dismiss");
}

function triggerRow(trigger) {
  const { id, description, fired } = trigger;
  const times = fired === 1 ? "once" : `${fired} times`;
  const facts = [timing(trigger), fired > 0 && `Spoke up ${times}`];
  return row(id, description, facts.filter(Boolean).join(" · "));
}

function timing({ rule, due, left_s }) {
  if (rule.kind !== "timer") return null;
  if (due) return `Due ${clock(due)}`;
  return left_s ? `Paused, with ${duration(left_s)} left` : "Paused";
}

function row(id, description, facts, wayOut = "Cancel") {
  const click = ({ target }) => {
    send("cancel_requested", { id });
    // The button is about to be removed, and the keyboard focus would be lost with it.
    target.closest("section").querySelector("h2").focus({ preventScroll: true });
  };
  return h(
    "li",
    {},
    h("p", {}, h("span.what", {}, description), h("span.quiet", {}, facts)),
    h("button", { type: "button", "aria-label": `${wayOut}: ${description}`, click }, wayOut),
  );
}
