// Numbers, times and languages, as the reader writes them.

const SIX_DAYS_MS = 6 * 24 * 3600 * 1000; // within which a weekday is of help
const languages = new Intl.DisplayNames("en", { type: "language" });

export const number = (value) =>
  value?.toLocaleString(undefined, { maximumSignificantDigits: 15 }) ?? "–";

export const milliseconds = (ms) => `${number(Math.round(ms))} ms`;

export const language = (code) => (/^[a-z]{2,3}$/.test(code) ? languages.of(code) : code);

export function clock(iso) {
  const moment = new Date(iso);
  return moment.toLocaleString(undefined, { ...day(moment), hour: "numeric", minute: "2-digit" });
}

// As much of the date as it takes to tell which day is meant.
function day(moment) {
  const now = new Date();
  if (moment.toDateString() === now.toDateString()) return {};
  const date = { day: "numeric", month: "short" };
  if (Math.abs(now - moment) < SIX_DAYS_MS) return { weekday: "short", ...date };
  return moment.getFullYear() === now.getFullYear() ? date : { ...date, year: "numeric" };
}

export function duration(seconds) {
  const whole = Math.round(seconds);
  const parts = { h: Math.floor(whole / 3600), min: Math.floor(whole / 60) % 60, s: whole % 60 };
  const given = Object.entries(parts).filter(([, count]) => count > 0);
  return given.map(([unit, count]) => `${count} ${unit}`).join(" ") || "0 s";
}
