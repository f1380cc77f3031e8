// Triggers and jobs, each with its way out.

import { byId, h, sync } from "./dom.js";
import { clock, duration } from "./format.js";
import { send, watch } from "./line.js";

watch(["triggers"], (triggers) => {
  sync(byId("triggers"), triggers, (trigger) => {
    const { id, description, fired } = trigger;
    const times = fired === 1 ? "once" : `${fired} times`;
    const facts = [timing(trigger), fired > 0 && `Spoke up ${times}`];
    return row(id, description, facts.filter(Boolean).join(" · "));
  });
});

watch(["jobs"], (jobs) => {
  sync(byId("jobs"), jobs, ({ id, action }) =>
    action.kind === "search"
      ? row(id, action.query || "your last question", "Search")
      : row(id, action.request, "Chart"),
  );
});

function timing({ rule, due, left_s }) {
  if (rule.kind !== "timer") return null;
  if (due) return `Due ${clock(due)}`;
  return left_s ? `Paused, with ${duration(left_s)} left` : "Paused";
}

function row(id, description, facts) {
  const click = ({ target }) => {
    send("cancel_requested", { id });
    // The button is about to go, and would take the keyboard's place with it.
    target.closest("section").querySelector("h2").focus({ preventScroll: true });
  };
  return h(
    "li",
    {},
    h("p", {}, h("span.what", {}, description), h("span.quiet", {}, facts)),
    h("button", { type: "button", "aria-label": `Cancel: ${description}`, click }, "Cancel"),
  );
}
