// The header, the large status and the health panel.

import {
  byId, dbfs, duration, element, heardFor, linkName, megahertz, percent, setChildren, setText, timeOfDay,
  timeWithZone, width,
} from "./view.js";

const HEADLINES = {
  known: "Drone link detected",
  unknown: "Unknown link heard",
  quiet: "No drone link heard",
  deaf: "Sensor is deaf",
  starting: "Starting",
  offline: "No connection",
};

function announce(state, detail, active = []) {
  document.body.dataset.status = state;
  document.title = `${HEADLINES[state]} · ${byId("sensor").textContent}`;
  setText("connection", state === "offline" ? "Offline" : "Live");
  setText("headline", HEADLINES[state]);
  setText("detail", detail);
  setChildren("active", active.map(linkCard));
}

export function showOffline(lastContact) {
  const since = lastContact ? ` since ${timeOfDay(lastContact)}` : "";
  announce("offline", `The sensor has not answered${since}, so what is shown below is old. Trying again.`);
}

export function showStatus(status, bands) {
  setText("sensor", status.sensor);
  setText("about", [status.health?.source, status.model && `model ${status.model}`].filter(Boolean).join(" · "));
  setText("clock", timeWithZone(Date.parse(status.time)));
  const detail = status.reason ? `Nothing can be detected: ${status.reason}` : listeningOn(bands, status.health);
  announce(status.status, detail, status.active);
  showSimulation(status);
  if (status.health) showHealth(status.health, Date.parse(status.time));
}

function listeningOn(bands, health) {
  if (bands.length > 1) {
    const revisit = health.revisit_s ? `, each every ${health.revisit_s.toFixed(1)} s` : "";
    return `Listening on ${bands.length} frequencies in turn${revisit}`;
  }
  const { center_hz: center, sample_rate_hz: rate } = bands[0] ?? health;
  return center && rate ? `Listening from ${((center - rate / 2) / 1e6).toFixed(1)} to ${megahertz(center + rate / 2)}` : "Listening";
}

function showSimulation(status) {
  const notes = [
    [status.simulated_source, "Simulated source", "These signals are not from the air."],
    [
      status.simulated_model || status.active.some((link) => link.simulated),
      "Simulated model",
      "It learned classes from simulated signals alone.",
    ],
  ].filter(([applies]) => applies);
  byId("simulated").hidden = !notes.length;
  setChildren("simulated", notes.map(([, name, text]) => element("span", "", element("b", "", name), ` ${text}`)));
}

function linkCard(link) {
  const facts = [
    link.status === "known" ? `${percent(link.confidence)} confidence` : `most like ${link.nearest}`,
    link.frequency_hz != null && megahertz(link.frequency_hz),
    link.bandwidth_hz != null && `${width(link.bandwidth_hz)} wide`,
    link.level_dbfs != null && dbfs(link.level_dbfs),
    `for ${heardFor(link)}`,
  ].filter(Boolean);
  const line = element("p", "", ...facts.map((fact) => element("span", "", fact)));
  return element("li", link.status, element("strong", "", linkName(link)), line);
}

function reading(name, text, fill, troubled) {
  const row = element("div", troubled ? "warn" : "", element("dt", "", name), element("dd", "", text));
  if (fill != null) {
    const bar = element("i");
    bar.style.width = `${100 * Math.min(1, Math.max(0, fill))}%`;
    row.append(element("dd", "meter", bar));
  }
  return row;
}

// Outputs are still connecting when the first report is made.
function undelivered({ outputs }) {
  const down = outputs.filter(({ connected, queued, dropped }) => !connected && queued + dropped).length;
  return down ? [`${down === 1 ? "an output is" : `${down} outputs are`} down`] : [];
}

function showHealth(health, now) {
  const { level_dbfs: level, clipped, load, temperature_c: heat, lost_samples: lost } = health;
  const lostTime = lost && health.sample_rate_hz ? ` (${(lost / health.sample_rate_hz).toFixed(1)} s)` : "";
  const count = new Intl.NumberFormat("en", { notation: "compact" }).format;
  const clipping = clipped ? `${Math.max(0.01, 100 * clipped).toFixed(2)} %` : "None";
  setText("uptime", `up ${duration(health.uptime_s + Math.max(0, now - Date.parse(health.time)) / 1000)}`);
  setChildren("warnings", [...health.warnings, ...undelivered(health)].map((text) => element("li", "", text)));
  setChildren("readings", [
    reading("Level", dbfs(level), level == null ? null : 1 + level / 90, level != null && level > -6),
    reading("Processing load", percent(load), load, load > 0.9),
    reading("Temperature", heat == null ? "Not reported" : `${Math.round(heat)} °C`, heat && heat / 100, heat > 80),
    reading("Clipping", clipped == null ? "–" : clipping, null, clipped > 0.001),
    reading("Lost samples", lost ? count(lost) + lostTime : "None", null, lost > 0),
    reading("Gaps / radio restarts", `${health.gaps} / ${health.reopens}`, null, health.reopens > 0),
  ]);
  setChildren("outputs", health.outputs.map(outputRow));
}

function outputRow({ name, connected, queued, dropped }) {
  const notes = [
    connected ? "Working" : queued + dropped ? "Down" : "Not connected",
    queued > (connected ? 1 : 0) && `${queued} waiting`,
    dropped && `${dropped} dropped`,
  ];
  const label = element("span", "name", name);
  label.title = name;
  const state = element("span", "", notes.filter(Boolean).join(", "));
  return element("li", connected ? (dropped ? "warn" : "") : "down", label, state);
}
