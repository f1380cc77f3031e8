// Triggers and jobs, each with its way out.

import { byId, h, sync } from "./dom.js";
import { clock } from "./format.js";
import { send, watch } from "./line.js";

watch(["triggers"], (triggers) => {
  sync(byId("triggers"), triggers, ({ id, description, due, fired }) => {
    const times = fired === 1 ? "once" : `${fired} times`;
    const facts = [due && `Due ${clock(due)}`, fired > 0 && `Spoke up ${times}`];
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
