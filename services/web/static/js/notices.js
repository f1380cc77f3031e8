// What the user should read. A notice that is dismissed stays so after a reload.

import { advice } from "./advice.js";
import { byId, h, sync } from "./dom.js";
import { send, watch } from "./connection.js";

watch(["notices"], (notices) => {
  sync(byId("notices"), notices, (text) => {
    const click = () => {
      send("notice_dismissed", { text });
      byId("scroll").focus();
    };
    return h("li", {}, h("p", {}, advice(text)), h("button", { type: "button", click }, "Dismiss"));
  });
});
