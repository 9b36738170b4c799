// Asks the sensor what is new, a few times a second. It keeps nothing for us, so we cannot hold it up.

import { clearBands, showBands } from "./band.js";
import { hoursWanted, offerRanges, showHistory } from "./history.js";
import { showOffline, showStatus } from "./status.js";

const POLL_MS = 250;
const RETRY_MS = 1000;
const TIMEOUT_MS = 5000;
const HISTORY_MS = 30000;

let [run, newest, lastContact] = [null, 0, null];
let history = { asked: null, at: 0, drawn: null, data: null };

async function get(path) {
  const response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

async function refreshHistory(status) {
  const asked = `${run} ${status.history_revision} ${hoursWanted()}`;
  if (asked !== history.asked || performance.now() - history.at > HISTORY_MS) {
    const data = await get(`detections?hours=${hoursWanted()}`).catch(() => null);
    history = { asked, at: performance.now(), drawn: null, data };
  }
  const second = status.time.slice(0, 19);
  if (second !== history.drawn) showHistory(history.data, status);
  history.drawn = second;
}

async function refresh() {
  const status = await get("status");
  if (status.run !== run) {
    [run, newest] = [status.run, 0];
    clearBands();
  }
  const waterfall = await get(`waterfall?after=${newest}`);
  [newest, lastContact] = [waterfall.newest, Date.parse(status.time)];
  showStatus(status, waterfall.bands);
  showBands(waterfall, status.active);
  await refreshHistory(status);
}

async function poll() {
  try {
    await refresh();
    setTimeout(poll, document.hidden ? RETRY_MS : POLL_MS);
  } catch (error) {
    console.warn(error);
    showOffline(lastContact);
    setTimeout(poll, RETRY_MS);
  }
}

offerRanges();
poll();
