// What Deskmate was asked to remember, newest first.

import { byId, h, sync } from "./dom.js";
import { send, watch } from "./connection.js";

watch(["facts"], (facts) => {
  sync(byId("facts"), facts.toReversed(), ({ id, at, text }) => {
    const click = () => {
      send("forget_requested", { id });
      byId("facts-title").focus({ preventScroll: true }); // the button is about to go
    };
    const day = new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
    return h(
      "li",
      {},
      h("p", {}, h("span.what", { dir: "auto" }, text), h("span.quiet", {}, day)),
      h("button", { type: "button", "aria-label": `Forget: ${text}`, click }, "Forget"),
    );
  });
});
