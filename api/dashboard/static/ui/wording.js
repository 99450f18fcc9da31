// Numbers and times as people say them.
import { h } from "./dom.js";

const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];
const WEEK = 7 * 86_400;
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "long", timeStyle: "short" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dayOfThisYear = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });
const dayOfAnyYear = new Intl.DateTimeFormat(undefined, { dateStyle: "long" });

export function count(number, noun) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

/** Words a count for a badge: nothing for none, and a plus sign where there may be more. */
export function tally(number, isPartial) {
  if (isPartial) return `${number.toLocaleString()}+`;
  return number > 0 ? number.toLocaleString() : "";
}

export function fullDate(iso) {
  return moment.format(new Date(iso));
}

export function when(iso) {
  return h("time.when", { datetime: iso, title: fullDate(iso) }, fromNow(new Date(iso)));
}

export function timeOfDay(iso) {
  return h("time", { datetime: iso, title: fullDate(iso) }, clock.format(new Date(iso)));
}

export function isSameDay(one, other) {
  return new Date(one).toDateString() === new Date(other).toDateString();
}

export function whichDay(iso) {
  return h("time.which-day", { datetime: iso }, dayName(new Date(iso)));
}

/** Keeps true what `when` and `whichDay` have said, in a tab that stays open. */
export function refreshTimes() {
  for (const time of document.querySelectorAll("time.when, time.which-day")) {
    const text = (time.matches(".when") ? fromNow : dayName)(new Date(time.dateTime));
    if (time.textContent !== text) time.textContent = text;
  }
}

function dayName(date) {
  const now = new Date();
  if (isSameDay(date, now)) return "Today";
  if (isSameDay(date, new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1))) return "Yesterday";
  return (date.getFullYear() === now.getFullYear() ? dayOfThisYear : dayOfAnyYear).format(date);
}

function fromNow(date) {
  const seconds = (date - Date.now()) / 1000;
  if (Math.abs(seconds) > WEEK) return day.format(date);
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  if (unit) return relative.format(Math.round(seconds / length), unit);
  return seconds > 5 ? "in under a minute" : "just now";
}

/** The parts that are there, with dots between them. */
export function dotted(...parts) {
  return parts.filter(Boolean).flatMap((part, n) => (n ? [" · ", part] : [part]));
}

/** "A, B and C", of texts or elements. */
export function listed(parts) {
  return parts.flatMap((part, n) => (n ? [n < parts.length - 1 ? ", " : " and ", part] : [part]));
}

/** An address with stars for its password, or for a name that stands alone. */
export function masked(url) {
  return url.replace(/^(https?:\/\/)([^/:@]*:(?=[^/@]))?[^/@]*@/, "$1$2***@");
}

export function runningTime(seconds) {
  const minutes = Math.max(1, Math.round(seconds / 60));
  return seconds > 0 && (minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`);
}

export function duration(seconds) {
  const [unit, length] = UNITS.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return count(Math.round(seconds / length), unit);
}

export function fileSize(bytes) {
  return bytes > 0 && (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`);
}
