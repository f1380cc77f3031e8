// What the conversation has consumed, and what that may cost.

import { byId, h, table } from "./dom.js";
import { number } from "./format.js";
import { watch } from "./connection.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const tokensOf = (usage) => usage.prompt_tokens + usage.completion_tokens;

// Prices are in whatever currency the user wrote them in, so no sign is shown.
const money = (cost) =>
  cost.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: cost < 1 ? 4 : 2 });

watch(["usage", "limits"], ({ totals, costs }, { token_cap: cap }) => {
  if (totals.length === 0) return byId("usage").replaceChildren();
  const priced = Object.keys(costs).length > 0;
  const costOf = ({ name }) => (Object.hasOwn(costs, name) ? money(costs[name]) : "–");
  const rows = totals.map((usage) => [usage.name, amounts(usage), ...(priced ? [costOf(usage)] : [])]);
  const tokens = sum(totals.map(tokensOf));
  const cost = priced ? `Estimated cost ${money(sum(Object.values(costs)))}` : "No prices are set";
  byId("usage").replaceChildren(
    table("Usage", ["Model or service", "Used", ...(priced ? ["Cost"] : [])], rows),
    h(
      tokens >= cap ? "p.total.over" : "p.total",
      {},
      h("span", {}, `${number(tokens)} of ${number(cap)} tokens`),
      h("span", {}, cost),
    ),
  );
});

function amounts(usage) {
  const { prompt_tokens: read, completion_tokens: written, audio_s: audio, searches } = usage;
  return [
    tokensOf(usage) && `${number(read)} in, ${number(written)} out`,
    audio && `${number(Math.round(audio))} s of audio`,
    searches && `${number(searches)} search${searches > 1 ? "es" : ""}`,
  ]
    .filter(Boolean)
    .join(" · ");
}
