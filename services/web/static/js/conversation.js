// The record of the conversation, and under it what is still being said.

import { byId, h, sourceList, sync } from "./dom.js";
import { clock, language } from "./format.js";
import { latencyBar } from "./latency.js";
import { watch } from "./connection.js";

const NEAR_THE_END_PX = 80;
const SPEAKERS = { user: "You", assistant: "Deskmate" };

watch(["turns"], (turns) => {
  sync(byId("turns"), turns, finished);
  follow();
});

watch(["live", "connection"], ({ words, reply }, connection) => {
  const entries = [reply && replying(reply), words !== null && hearing(words)].filter(Boolean);
  byId("live").replaceChildren(...(connection.state === "open" ? entries : []));
  follow();
});

watch(["interpreting"], (mode) => {
  byId("interpreting").hidden = !mode;
  if (!mode) return;
  const from = mode.language ? `${language(mode.language)} ` : "";
  byId("interpreting").replaceChildren(
    h("strong", {}, `Interpreting ${from}into English`),
    h("span", {}, mode.phrase ?? "Finish a turn in English to stop."),
  );
});

// The latest stays in view, unless the reader has scrolled back.
const view = byId("scroll");
let following = true;
let scrolledTo = 0;
view.addEventListener("scroll", () => {
  const atTheEnd = view.scrollHeight - view.scrollTop - view.clientHeight < NEAR_THE_END_PX;
  following = atTheEnd || (following && view.scrollTop >= scrolledTo);
  scrolledTo = view.scrollTop;
});
new ResizeObserver(follow).observe(view);

function follow() {
  if (following) view.scrollTop = view.scrollHeight;
}

function entry(role, when, ...content) {
  const speaker = h("p.speaker", {}, h("strong", {}, SPEAKERS[role]), " ", when);
  return h(`article.turn.${role}`, {}, speaker, h("div.content", {}, content));
}

function finished(turn) {
  const unheard = turn.unheard && [
    h("span.unseen", {}, " Not heard: "),
    h("span.unheard", {}, turn.unheard),
  ];
  const cut = turn.interrupted && h("span.cut", {}, "interrupted");
  return entry(
    turn.role,
    h("time", { datetime: turn.at, "aria-hidden": true }, clock(turn.at)),
    h("p.words", { dir: "auto" }, h("span.heard", {}, turn.heard), cut, unheard),
    turn.translated_from && h("p.aside", {}, `Translated from ${language(turn.translated_from)}`),
    sourceList(turn.sources),
    turn.trace && latencyBar(turn.trace),
  );
}

function replying({ heard, unheard, paused }) {
  const state = paused ? "paused" : heard || unheard ? "replying" : "thinking";
  const words = h("p.words.open", { dir: "auto" }, heard, h("span.unheard", {}, unheard));
  return entry("assistant", h("span", {}, state), words);
}

function hearing(words) {
  return entry("user", h("span", {}, "speaking"), h("p.words.open", { dir: "auto" }, words));
}
