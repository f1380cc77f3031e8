// Each drawing as a picture, a table and its sources, newest first. Only the picture needs Chart.js.

import { chartSpec } from "./chart-spec.js";
import { advice } from "./advice.js";
import { byId, h, setText, sourceList, sync, table } from "./dom.js";
import { number } from "./format.js";
import { watch } from "./connection.js";

const SERIES_COLOURS = 6;
const drawingOn = new WeakMap();
let latest = { drawings: [], problem: null };

watch(["drawings", "chart_js"], async (drawings, { ready, problem }) => {
  latest = { drawings, problem };
  if (ready && drawings.length > 0) {
    // It is a classic script as well as a module, and leaves `Chart` on the window.
    await import("../vendor/chart.js").catch(() => {
      latest.problem = "Chart.js did not load. Reload the page.";
    });
  }
  show();
});

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  byId("charts").replaceChildren();
  show();
});

function show() {
  const { drawings, problem } = latest;
  const missing = window.Chart ? null : (problem ?? "Chart.js is being fetched, once.");
  const newest = byId("charts").firstElementChild;
  sync(byId("charts"), drawings.toReversed().map((drawing) => ({ drawing, missing })), figure);
  if (window.Chart) paint();
  if (byId("charts").firstElementChild !== newest) byId("desk").scrollTop = 0;
  const count = drawings.length;
  setText(byId("to-desk"), count ? `Desk · ${count} chart${count > 1 ? "s" : ""}` : "Desk");
}

function figure({ drawing, missing }) {
  const { kind, title, labels, series, unit, sources } = drawing;
  const name = `${title}, a ${kind} chart. Its data is in the table that follows.`;
  const canvas = h("canvas", { role: "img", "aria-label": name });
  drawingOn.set(canvas, drawing);
  const headings = series.map((one) => (unit ? `${one.name} (${unit})` : one.name));
  const rows = labels.map((label, at) => [label, ...series.map((one) => number(one.values[at]))]);
  return h(
    "figure.chart",
    {},
    h("figcaption", {}, h("h3", { dir: "auto" }, title)),
    missing ? h("p.problem", {}, advice(missing)) : h("div.plot", {}, canvas),
    h(
      "details",
      missing ? { open: "" } : {},
      h("summary", {}, "Data"),
      table(title, [kind === "scatter" ? "x" : "Label", ...headings], rows),
    ),
    sourceList(sources),
  );
}

function paint() {
  for (const chart of Object.values(Chart.instances)) {
    if (!chart.canvas.isConnected) chart.destroy();
  }
  const style = getComputedStyle(document.body);
  const token = (name) => style.getPropertyValue(`--${name}`).trim();
  const colours = Array.from({ length: SERIES_COLOURS }, (_, at) => token(`series-${at + 1}`));
  const look = { colours, ink: token("quiet"), rule: token("rule"), paper: token("card") };
  Chart.defaults.font.family = style.fontFamily;
  for (const canvas of byId("charts").querySelectorAll("canvas")) {
    if (!Chart.getChart(canvas)) new Chart(canvas, chartSpec(drawingOn.get(canvas), look));
  }
}
