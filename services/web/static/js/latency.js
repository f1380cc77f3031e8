// Where the time went between the end of a turn and the start of its answer.

import { h } from "./dom.js";
import { milliseconds } from "./format.js";

// Bars share one scale, so that turns can be compared at a glance. A slower one is squeezed.
const FULL_BAR_MS = 2000;

// The wait that ends when each stage is reached, and its colour.
const STAGES = {
  pause: ["Noticing the pause", 6],
  transcript: ["Recognising the words", 3],
  request: ["Asking the model", 4],
  first_text: ["First words written", 1],
  first_audio: ["First sound made", 2],
  release: ["Sure that you had finished", 5],
};
const OUTPUT = ["Reaching the loudspeaker", 6];

export function latencyBar({ latency_ms: total, stages_ms: stages }) {
  const waits = toWaits(total, stages);
  const bar = h("span.bar", { "aria-hidden": true }, waits.filter(({ ms }) => ms > 0).map(segment));
  bar.style.setProperty("--share", Math.min(1, total / FULL_BAR_MS));
  const row = ({ name, colour, ms, ahead }) =>
    h(`li.series-${colour}`, {}, name, h("span", {}, ahead ? "worked ahead" : milliseconds(ms)));
  return h(
    "details.latency",
    {},
    h("summary", {}, bar, h("span.unseen", {}, "Answered in "), milliseconds(total)),
    h("ul", {}, waits.map(row)),
  );
}

/** The waits add up to the total. A stage reached before the turn ended cost nothing. */
function toWaits(total, stages) {
  let reached = 0;
  const wait = ([name, colour], at) => {
    const ms = Math.max(0, Math.min(at, total) - reached);
    reached += ms;
    return { name, colour, ms, ahead: at < 0 };
  };
  const waits = Object.entries(stages)
    .sort(([, one], [, other]) => one - other)
    .map(([stage, at]) => wait(STAGES[stage] ?? [stage, 6], at));
  return reached < total ? [...waits, wait(OUTPUT, total)] : waits;
}

function segment({ name, colour, ms }) {
  const node = h(`span.series-${colour}`, { title: `${name}: ${milliseconds(ms)}` });
  node.style.flexGrow = ms;
  return node;
}
