// Building elements and wording numbers. Text from the sensor only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// These leave unchanged content alone, so that selections, tooltips and screen readers are not disturbed.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function setChildren(id, children) {
  const parent = byId(id);
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

const orDash = (format) => (value) => (value == null ? "–" : format(value));

export const minus = (text) => String(text).replace("-", "−");
export const megahertz = orDash((hz) => `${(hz / 1e6).toFixed(1)} MHz`);
export const width = orDash((hz) => (hz < 1e6 ? `${Math.round(hz / 1e3)} kHz` : megahertz(hz)));
export const dbfs = orDash((level) => `${minus(Math.round(level))} dBFS`);
export const percent = orDash((share) => `${Math.round(100 * share)} %`);
export const linkName = (detection) => detection.label ?? "Unknown link";
export const heardFor = (detection) =>
  duration((Date.parse(detection.last_seen) - Date.parse(detection.first_seen)) / 1000);

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const [minutes, hours, days] = [60, 3600, 86400].map((size) => Math.floor(whole / size));
  if (days) return `${days} d ${hours % 24} h`;
  if (hours) return `${hours} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

const formatter = (parts) => new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...parts }).format;
const toMinute = { hour: "2-digit", minute: "2-digit" };
export const minuteOfDay = formatter(toMinute);
export const timeOfDay = formatter({ ...toMinute, second: "2-digit" });
export const timeWithZone = formatter({ ...toMinute, second: "2-digit", timeZoneName: "short" });
export const day = formatter({ month: "short", day: "numeric" });
