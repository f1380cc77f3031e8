// From a drawing, which says what to show, to a Chart.js configuration, which says how.

const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]]; // so that colour is not the only difference
const MARKS = ["circle", "rect", "triangle", "rectRot"];
const FADES = ["", "99", "4d"]; // hexadecimal opacity, for each time round the colours

/** `look` has `colours`, `ink`, `rule` and `paper`. */
export function chartSpec(drawing, look) {
  const { kind, labels, series, unit } = drawing;
  const withUnit = (item) => `${item.dataset.label}: ${item.formattedValue} ${unit}`.trim();
  return {
    type: kind,
    data: {
      labels: [...labels],
      datasets: series.map((one, at) => dataset(drawing, one, at, look)),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      color: look.ink,
      scales: kind === "pie" ? {} : scales(drawing, look),
      plugins: {
        legend: {
          display: kind === "pie" || series.length > 1,
          position: "bottom",
          labels: { usePointStyle: true, boxHeight: 8, padding: 16 },
        },
        tooltip: { callbacks: { label: withUnit } },
      },
    },
  };
}

function dataset({ kind, labels }, { name, values }, at, { colours, paper }) {
  const nth = (list, n = at) => list[n % list.length];
  const colour = (n) => nth(colours, n) + nth(FADES, Math.floor(n / colours.length));
  const common = {
    label: name,
    data: [...values],
    backgroundColor: colour(at),
    borderColor: colour(at),
    pointStyle: nth(MARKS),
  };
  switch (kind) {
    case "bar":
      return { ...common, borderRadius: 4, maxBarThickness: 64 };
    case "line":
      return { ...common, borderWidth: 2, borderDash: nth(DASHES), pointRadius: 3.5 };
    case "pie":
      return { ...common, backgroundColor: labels.map((_, n) => colour(n)), borderColor: paper };
    case "scatter": {
      const xs = numbersIn(labels) ?? labels;
      return { ...common, data: xs.map((x, n) => ({ x, y: values[n] })), pointRadius: 5 };
    }
  }
}

function scales({ kind, labels, unit }, { ink, rule }) {
  const measured = kind === "scatter" && numbersIn(labels) !== null;
  // Chart.js would write the year 2024 as 2,024.
  const format = { useGrouping: "min2" };
  return {
    x: {
      type: measured ? "linear" : "category",
      grid: { display: measured, color: rule },
      border: { color: rule },
      ticks: { color: ink, format },
    },
    y: {
      beginAtZero: kind === "bar",
      title: { display: unit !== "", text: unit, color: ink },
      grid: { color: rule },
      border: { display: false },
      ticks: { color: ink, maxTicksLimit: 6 },
    },
  };
}

/** The labels as numbers, or null unless each is one. */
function numbersIn(labels) {
  const numbers = labels.map((label) => (label.trim() ? Number(label.replace(/,(?=\d{3}\b)/g, "")) : NaN));
  return numbers.every(Number.isFinite) ? numbers : null;
}
