// Numbers, times and languages, as the reader writes them.

const SIX_DAYS_MS = 6 * 24 * 3600 * 1000; // within which a weekday names one date
const languages = new Intl.DisplayNames("en", { type: "language" });

export const number = (value) =>
  value?.toLocaleString(undefined, { maximumSignificantDigits: 15 }) ?? "–";

export const milliseconds = (ms) => `${number(Math.round(ms))} ms`;

export const language = (code) => (/^[a-z]{2,3}$/.test(code) ? languages.of(code) : code);

export function clock(iso) {
  const moment = new Date(iso);
  const today = moment.toDateString() === new Date().toDateString();
  const thisWeek = Math.abs(Date.now() - moment) < SIX_DAYS_MS;
  const day = today ? {} : thisWeek ? { weekday: "short" } : { day: "numeric", month: "short" };
  return moment.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}
