// One panel for each tuning: its spectrum over its waterfall, on one frequency axis.

import { byId, element, linkName, minus } from "./view.js";

const FULL_SCALE_DB = 40;
const MIN_SPAN_DB = 40;
const COLOURS = [
  [0, 7, 11, 22], [0.08, 12, 22, 48], [0.22, 30, 72, 138], [0.42, 32, 150, 170], [0.62, 110, 210, 130],
  [0.82, 250, 225, 80], [1, 255, 250, 225],
];
const MARGIN = { left: 44, top: 4, axis: 26 };
const STALE_S = 3;
const panels = new Map();
const ink = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const brief = (seconds) =>
  seconds < 100 ? `${seconds} s` : seconds < 6000 ? `${Math.round(seconds / 60)} m` : `${Math.round(seconds / 3600)} h`;

function colour(share) {
  const next = COLOURS.findIndex(([position]) => position > share);
  if (next < 0) return [...COLOURS.at(-1).slice(1), 255];
  const [low, high] = [COLOURS[next - 1], COLOURS[next]];
  const part = (share - low[0]) / (high[0] - low[0]);
  return [1, 2, 3].map((channel) => low[channel] + part * (high[channel] - low[channel])).concat(255);
}

const colours = (count, step) => Uint8ClampedArray.from(Array.from({ length: count }, (_, n) => colour(n * step)).flat());

// Round values from low to high, at most about `most` of them.
function ticks(low, high, most) {
  const rough = (high - low) / most;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => decade * factor >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

class Panel {
  constructor() {
    this.canvas = element("canvas");
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", "Spectrum and waterfall");
    this.node = element("div", "band", this.canvas);
    this.image = element("canvas");
    this.times = [];
  }

  take(band, palette, depth) {
    this.band = band;
    this.depth = depth;
    for (const frame of band.frames) this.scroll(frame, palette);
    if (!band.frames.length && this.peaks) return;
    const now = band.spectrum_dbfs;
    this.peaks = now.map((level, bin) => Math.max(level, (this.peaks?.[bin] ?? level) - 0.15));
    // The scale moves only when the trace leaves it or shrinks well inside it.
    const [top, bottom] = [Math.max(...this.peaks) + 10, now.toSorted((a, b) => a - b)[now.length >> 4] - 3];
    if (!(top < this.high && top > this.high - 25)) this.high = 10 * Math.ceil(top / 10);
    if (!(bottom > this.low && bottom < this.low + 15)) this.low = 10 * Math.floor(bottom / 10);
  }

  scroll({ cells, columns, time }, palette) {
    const bytes = atob(cells);
    const rows = bytes.length / columns;
    if (!this.times.length) Object.assign(this.image, { width: columns, height: rows * this.depth });
    const strip = new ImageData(columns, rows);
    const pixels = new Uint32Array(strip.data.buffer);
    for (let n = 0; n < bytes.length; n++) {
      pixels[(rows - 1 - Math.floor(n / columns)) * columns + (n % columns)] = palette[bytes.charCodeAt(n)];
    }
    const pen = this.image.getContext("2d");
    pen.drawImage(this.image, 0, rows);
    pen.putImageData(strip, 0, 0);
    this.times = [Date.parse(time), ...this.times.slice(0, this.depth - 1)];
  }

  draw(active) {
    const { clientWidth: width, clientHeight: height } = this.node;
    if (width <= MARGIN.left) return;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const { center_hz: center, sample_rate_hz: rate } = this.band;
    const [lowHz, across] = [(center ?? 0) - rate / 2, width - MARGIN.left];
    const split = Math.round(0.3 * height);
    const plot = { pen, width, height, split, across, lowHz, x: (hz) => MARGIN.left + (across * (hz - lowHz)) / rate };
    Object.assign(pen, { font: `11px ${ink("font")}`, textBaseline: "middle" });
    this.drawAxis(plot);
    this.drawSpectrum(plot);
    this.drawWaterfall(plot);
    active.filter((link) => this.holds(link)).forEach((link, order) => this.drawMark(plot, link, order));
  }

  holds({ frequency_hz: hz, center_hz: tuned }) {
    const { center_hz: center, sample_rate_hz: rate } = this.band;
    return hz == null ? tuned === center : Math.abs(hz - center) <= rate / 2;
  }

  drawAxis({ pen, width, split, across, lowHz, x }) {
    for (const hz of ticks(lowHz, lowHz + this.band.sample_rate_hz, Math.max(2, across / 64))) {
      pen.fillStyle = ink("line");
      pen.fillRect(Math.round(x(hz)), MARGIN.top, 1, split - MARGIN.top + 4);
      const label = minus(+(hz / 1e6).toFixed(4));
      const room = pen.measureText(label).width;
      pen.fillStyle = ink("text");
      pen.fillText(label, Math.max(MARGIN.left, Math.min(width - room, x(hz) - room / 2)), split + 14);
    }
    this.label(pen, this.band.center_hz == null ? "±MHz" : "MHz", split + 14);
  }

  label(pen, text, y) {
    pen.fillStyle = ink("muted");
    pen.fillText(text, MARGIN.left - 8 - pen.measureText(text).width, y);
  }

  drawSpectrum({ pen, width, split, across }) {
    const span = Math.max(MIN_SPAN_DB, this.high - this.low);
    const y = (level) => Math.min(split, MARGIN.top + ((split - MARGIN.top) * (this.high - level)) / span);
    for (const level of ticks(this.high - span, this.high, split / 18)) {
      pen.fillStyle = ink("line");
      pen.fillRect(MARGIN.left, Math.round(y(level)), across, 1);
      if (y(level) > 20) this.label(pen, minus(level), y(level));
    }
    this.label(pen, "dBFS", 8);
    const trace = (levels, stroke) => {
      pen.beginPath();
      levels.forEach((level, bin) => pen.lineTo(MARGIN.left + (across * (bin + 0.5)) / levels.length, y(level)));
      Object.assign(pen, { strokeStyle: stroke, lineWidth: 1.5, lineJoin: "round" }).stroke();
    };
    trace(this.peaks, `${ink("muted")}66`);
    trace(this.band.spectrum_dbfs, ink("accent"));
    pen.lineTo(width, split);
    pen.lineTo(MARGIN.left, split);
    pen.fillStyle = `${ink("accent")}22`;
    pen.fill();
  }

  drawWaterfall({ pen, height, split, across }) {
    const top = split + MARGIN.axis;
    pen.fillStyle = "#070b16";
    pen.fillRect(MARGIN.left, top, across, height - top);
    // A row takes a whole number of screen pixels, or thin bursts would flicker as they scroll.
    const pixels = this.image.height / devicePixelRatio;
    const tall = pixels * Math.ceil((height - top) / pixels);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.image, MARGIN.left, top, across, tall);
    const stride = 10 * Math.ceil((4 * this.depth) / tall);
    for (let frame = 0; frame < this.times.length; frame += stride) {
      const behind = this.band.age_s < STALE_S ? 0 : this.band.age_s;
      const age = Math.round(behind + (this.times[0] - this.times[frame]) / 1000);
      const y = top + Math.max(7, (tall * frame) / this.depth);
      if (y < height - 6) this.label(pen, behind || frame ? `−${brief(age)}` : "now", y);
    }
  }

  // A link whose frequency could not be measured is marked across the whole band.
  drawMark({ pen, width, height, split, x }, link, order) {
    const half = Math.max(4, (x(link.bandwidth_hz ?? 0) - x(0)) / 2);
    const middle = link.frequency_hz == null ? null : x(link.frequency_hz);
    const left = Math.max(MARGIN.left, middle == null ? 0 : Math.round(middle - half));
    const right = Math.min(width - 1, middle == null ? width : Math.round(middle + half));
    const tint = ink(link.status);
    Object.assign(pen, { fillStyle: `${tint}22`, strokeStyle: tint, lineWidth: 2, font: `600 12px ${ink("font")}` });
    pen.fillRect(left, MARGIN.top, right - left, split - MARGIN.top);
    pen.strokeRect(left, MARGIN.top, right - left, split - MARGIN.top);
    pen.setLineDash([4, 4]);
    pen.strokeRect(left, split + MARGIN.axis, right - left, height);
    pen.setLineDash([]);
    const room = Math.min(pen.measureText(linkName(link)).width + 14, width - MARGIN.left);
    const start = Math.max(MARGIN.left, Math.min(width - room, (left + right - room) / 2));
    const top = MARGIN.top + 22 * order;
    pen.fillStyle = tint;
    pen.fillRect(start, top, room, 20);
    pen.fillStyle = ink("page");
    pen.fillText(linkName(link), start + 7, top + 11, room - 14);
  }
}

export function clearBands() {
  panels.clear();
}

export function showBands({ bands, step_db: step, depth }, active) {
  const palette = new Uint32Array(colours(256, step / FULL_SCALE_DB).buffer);
  const shown = bands.map((band) => {
    const key = `${band.center_hz} ${band.sample_rate_hz}`;
    if (!panels.has(key)) panels.set(key, new Panel());
    panels.get(key).take(band, palette, depth);
    return panels.get(key);
  });
  for (const [key, panel] of panels) if (!shown.includes(panel)) panels.delete(key);
  if (shown.some((panel) => !panel.node.isConnected)) byId("bands").replaceChildren(...shown.map(({ node }) => node));
  for (const panel of shown) panel.draw(active);
}

const scale = byId("scale");
scale.getContext("2d").putImageData(new ImageData(colours(scale.width, 1 / scale.width), scale.width), 0, 0);
