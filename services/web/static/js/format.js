// Numbers, times and languages, as the reader writes them.

const languages = new Intl.DisplayNames("en", { type: "language" });

export const number = (value) =>
  value?.toLocaleString(undefined, { maximumSignificantDigits: 15 }) ?? "–";

export const milliseconds = (ms) => `${number(Math.round(ms))} ms`;

export const language = (code) => (/^[a-z]{2,3}$/.test(code) ? languages.of(code) : code);

export function clock(iso) {
  const moment = new Date(iso);
  const today = moment.toDateString() === new Date().toDateString();
  const weekday = today ? undefined : "short";
  return moment.toLocaleString(undefined, { weekday, hour: "numeric", minute: "2-digit" });
}
