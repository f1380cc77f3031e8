// What leaves this machine, as the running services report it, and a sign at the top while any does.

import { byId, h, setText, sync } from "./dom.js";
import { watch } from "./connection.js";

watch(["outflows"], (outflows) => {
  sync(byId("outflows"), outflows, ({ what, host, setting }) =>
    h("li", {}, h("p", {}, h("span", {}, what), h("span.quiet", {}, `${host} · `, h("code", {}, setting)))),
  );
});

watch(["outflows", "jobs"], (outflows, jobs) => {
  const searching = jobs.some(({ action }) => action.kind === "search");
  const inUse = outflows.filter((outflow) => searching || !outflow.only_for_a_search);
  const [first, ...others] = new Set(inUse.map(({ host }) => host));
  byId("remote").hidden = !first;
  setText(byId("remote"), first ? `Using ${first}${others.length ? ` and ${others.length} more` : ""}` : "");
});
