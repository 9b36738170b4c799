// The timeline and the table of past detections.

import {
  byId, day, dbfs, duration, element, heardFor, linkName, megahertz, minuteOfDay, percent, setChildren, setText,
  timeOfDay, width,
} from "./view.js";

const MINUTE = 60e3;
const RANGES = [
  { name: "10 min", minutes: 10, tick: 2 },
  { name: "1 h", minutes: 60, tick: 10 },
  { name: "6 h", minutes: 360, tick: 60 },
  { name: "24 h", minutes: 1440, tick: 240 },
  { name: "7 d", minutes: 10080, tick: 1440 },
];
const USUAL = RANGES[3];
const MAX_LANES = 6;
const MAX_ROWS = 200;
let chosen = null;

export const hoursWanted = () => (chosen ?? USUAL).minutes / 60;

export function offerRanges() {
  const button = (range) => Object.assign(element("button", "", range.name), { onclick: () => (chosen = range) });
  byId("ranges").append(...RANGES.map(button));
}

// Until someone chooses, show the shortest range that holds all there is, and at most a day.
function rangeFor({ detections, spans }, now) {
  const starts = [...detections.map((link) => link.first_seen), ...spans.map((span) => span.start)];
  const minutes = (now - Math.min(now, ...starts.map(Date.parse))) / MINUTE;
  return chosen ?? RANGES.find((range) => range.minutes >= Math.min(minutes, USUAL.minutes));
}

export function showHistory(history, status) {
  if (!history) return setText("history-note", "The history cannot be read. The sensor's log says why.");
  const now = Date.parse(status.time);
  const range = rangeFor(history, now);
  const active = status.active.map((link) => ({ ...link, state: "active" })).reverse();
  const past = history.detections.filter((link) => !active.some(({ id }) => id === link.id));
  const links = [...active, ...past];
  RANGES.forEach((each, n) => byId("ranges").children[n].setAttribute("aria-pressed", each === range));
  setText("count", `${Math.max(history.total, links.length)} in the last ${range.name}`);
  showLast(links[0], now);
  showTimeline(links, history.spans, range, now, status);
  setChildren("rows", links.slice(0, MAX_ROWS).map((link) => row(link, now)));
  const cut = `The table shows the newest ${MAX_ROWS} and the timeline the newest ${links.length}. The export has them all.`;
  setText("history-note", links.length > MAX_ROWS ? cut : links.length ? "" : "No detections in this time");
}

function showLast(link, now) {
  const ago = link && `${duration((now - Date.parse(link.last_seen)) / 1000)} ago`;
  const note = link?.simulated_source ? " (simulated)" : "";
  const parts = link ? [element("span", "muted", `Last heard ${ago}${note}`), element("strong", "", linkName(link))] : [];
  setChildren("last", parts);
}

function showTimeline(links, spans, range, now, status) {
  const length = range.minutes * MINUTE;
  const place = (time) => Math.min(100, Math.max(0, Math.round(1000 * (1 - (now - time) / length)) / 10));
  const bar = (kind, start, end, title) => {
    const made = Object.assign(element("i", kind), { title });
    Object.assign(made.style, { right: `${100 - place(end)}%`, width: `${place(end) - place(start)}%` });
    return made;
  };
  const lane = (name, bars, kind = "") =>
    element("div", `lane ${kind}`, Object.assign(element("span", "", name), { title: name }), element("div", "", ...bars));

  const names = [...new Set(links.map(linkName))];
  const own = names.length > MAX_LANES ? names.slice(0, MAX_LANES - 1) : names;
  const linkBar = (link) => {
    const start = Date.parse(link.first_seen);
    const end = link.state === "active" ? now : Date.parse(link.last_seen);
    return bar(link.status, start, end, `${linkName(link)}, ${day(start)} ${timeOfDay(start)}, for ${heardFor(link)}`);
  };
  const lanes = own.toSorted().map((name) => lane(name, links.filter((link) => linkName(link) === name).map(linkBar)));
  if (own !== names) lanes.push(lane("Others", links.filter((link) => !own.includes(linkName(link))).map(linkBar)));

  // The newest span is still growing, unless the sensor has stopped reporting.
  const growing = status.health && (status.status !== "deaf" || !status.health.hearing);
  const spanBars = spans.flatMap(({ state, start, end }, n) => {
    const [from, to] = [Date.parse(start), growing && !n ? now : Date.parse(end)];
    return to > from ? [bar(state, from, to, `${state} from ${day(from)} ${timeOfDay(from)}`)] : [];
  });
  setChildren("timeline", [...lanes, lane("Sensor", spanBars, "sensor"), lane("", tickLabels(range, now, place), "axis")]);
}

function tickLabels({ minutes, tick }, now, place) {
  const [step, zone] = [tick * MINUTE, new Date(now).getTimezoneOffset() * MINUTE];
  const labels = [];
  for (let time = now - ((now - zone) % step); time > now - minutes * MINUTE; time -= step) {
    const label = element("time", "", tick >= 1440 ? day(time + step / 2) : minuteOfDay(time));
    label.style.left = `${place(time)}%`;
    if (place(time) > 3 && place(time) < 88) labels.push(label);
  }
  return [element("time", "now", "now"), ...labels];
}

function row(link, now) {
  const start = Date.parse(link.first_seen);
  const tags = [
    link.state === "active" && element("span", `tag ${link.status}`, "now"),
    link.state === "interrupted" && element("span", "tag", "sensor stopped"),
    link.simulated_source && element("span", "tag", "simulated"),
  ];
  const date = day(start) !== day(now) && element("span", "muted", `${day(start)} `);
  return element(
    "tr",
    link.state,
    element("td", "when", date, timeOfDay(start)),
    element("td", "link", element("i", `dot ${link.status}`), element("bdi", "", linkName(link)), ...tags),
    element("td", "number", heardFor(link)),
    element("td", "number wide", link.status === "known" ? percent(link.confidence) : "–"),
    element("td", "number medium", megahertz(link.frequency_hz)),
    element("td", "number wide", width(link.bandwidth_hz)),
    element("td", "number wide", dbfs(link.level_dbfs)),
  );
}
