// Keeps each answer in the browser until it is safe elsewhere.

/** @type {Experiment} */
export const experiment = JSON.parse(document.getElementById("experiment")?.textContent ?? "");
export const settings = experiment.settings;

const prefix = `sheen/${experiment.id}/`;

/** @param {string} name */
function recall(name) {
  return JSON.parse(localStorage.getItem(prefix + name) ?? "null");
}

let stopped = false;

/** Keeps nothing more, since the keys still work on a page that no longer shows the trials. */
export function stopKeeping() {
  stopped = true;
}

/** @param {string} name @param {unknown} value */
function keep(name, value) {
  if (stopped) throw new Error("The page has stopped.");
  localStorage.setItem(prefix + name, JSON.stringify(value));
}

/** Takes over from any other tab. @param {() => void} replaced is called when a later one does */
export function takeOver(replaced) {
  const signal = `${prefix}opened`;
  addEventListener("storage", ({ key }) => key === signal && replaced());
  localStorage.setItem(signal, "now");
  localStorage.removeItem(signal);
}

/** @param {string} start */
function namesUnder(start) {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix + start));
  return names.map((name) => name.slice(prefix.length)).sort();
}

/** @param {Observer} observer @param {number} step */
function entryOf(observer, step) {
  return `answer/${observer.key}/${String(step).padStart(5, "0")}`;
}

/** @param {number} seconds */
export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

/** @returns {Observer | null} */
export function currentObserver() {
  return recall("observer");
}

/** @param {string[]} details */
export async function enrol(details) {
  const random = crypto.getRandomValues(new Uint32Array(31));
  const key = String.fromCharCode(...random.slice(1).map((value) => 97 + (value % 26)));
  const arrival = experiment.offline
    ? random[0]
    : await persist(async () => (await request("schedule", { method: "POST" })).json());
  keep("observer", { key, schedule: arrival % experiment.schedules.length, details });
}

/** Leaves what is still to be sent, and nothing else, to the next person at this browser. */
export function forgetObserver() {
  for (const name of namesUnder("")) {
    if (experiment.offline || !name.startsWith("answer/")) localStorage.removeItem(prefix + name);
  }
}

/** The step at which the observer goes on. @param {Observer} observer */
export function nextStep(observer) {
  let step = recall(`sent/${observer.key}`) ?? 0;
  while (localStorage.getItem(prefix + entryOf(observer, step)) !== null) step++;
  return step;
}

/** @param {string} text */
function tell(text) {
  document.documentElement.dataset.notice = text;
}

/** @param {string} address @param {RequestInit} [options] */
async function request(address, options) {
  const response = await fetch(address, options);
  if (!response.ok && response.status !== 422) throw new Error(response.statusText);
  return response;
}

/** @template T @param {() => Promise<T>} attempt */
async function persist(attempt) {
  for (let wait = 0.25; ; wait = Math.min(2 * wait, 4)) {
    try {
      const result = await attempt();
      tell("");
      return result;
    } catch {
      tell("The experimenter’s computer is not answering. Your answers are kept, and will be sent when it is.");
      await pause(wait * (0.5 + Math.random()));
    }
  }
}

/** @param {TrialReport} report @returns {Promise<{stored?: boolean, correct?: boolean, refused?: string}>} */
async function post(report) {
  const response = await request("answers", {
    method: "POST",
    body: JSON.stringify(report),
    signal: AbortSignal.timeout(20000),
  });
  if (response.status === 422) return { refused: await response.text() };
  const receipt = await response.json();
  // A login page in the way also answers 200.
  if (receipt.stored !== true) throw new Error("not stored");
  return receipt;
}

/** @type {Promise<boolean | undefined>} */
let sending = Promise.resolve(undefined);

/** Sends all that waits, in order, and says whether the last answer was right if that is told. */
export function sendAll() {
  if (experiment.offline) return sending;
  sending = sending.then(async () => {
    let correct;
    for (const name of namesUnder("answer/")) {
      /** @type {TrialReport | null} */
      const report = recall(name);
      if (!report) continue;
      const receipt = await persist(() => post(report));
      if (receipt.refused) throw new Error(`An answer was refused: ${receipt.refused}`);
      const sent = `sent/${report.key}`;
      if (report.key === currentObserver()?.key) keep(sent, Math.max(recall(sent) ?? 0, report.step + 1));
      localStorage.removeItem(prefix + name);
      correct = receipt.correct;
    }
    return correct;
  });
  return sending;
}

/** @param {Observer} observer @param {Answer} answer */
export function record(observer, answer) {
  // An exported page keeps all its answers, and a browser gives it five million characters.
  keep(entryOf(observer, answer.step), experiment.offline ? answer : { ...observer, ...answer });
  return sendAll();
}

/** Joins the stimuli that an exported page holds. */
function unpack() {
  const files = [...document.querySelectorAll("script.stimulus")].map((script) => {
    const text = atob(script.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    script.remove();
    return bytes;
  });
  return new Blob(files);
}

/** @param {number} total @param {(share: number) => void} progress */
async function download(total, progress) {
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, next) {
      received += chunk.length;
      progress(received / total);
      next.enqueue(chunk);
    },
  });
  const blob = await new Response((await request("stimuli")).body?.pipeThrough(counter)).blob();
  if (blob.size !== total) throw new Error("the stimuli did not arrive whole");
  return blob;
}

/**
 * The files stay one blob until they are wanted, since a browser is slow to make thousands.
 * @param {(share: number) => void} progress @returns {Promise<(index: number) => Blob>}
 */
export async function loadStimuli(progress) {
  let total = 0;
  const ends = experiment.sizes.map((size) => {
    total += size;
    return total;
  });
  const whole = experiment.offline ? unpack() : await persist(() => download(total, progress));
  if (whole.size !== total) throw new Error("This file is not complete.");
  return (index) => whole.slice(ends[index] - experiment.sizes[index], ends[index]);
}

/** Saves the file that export.go reads. Its numbers are whole, so no locale changes them. @param {Observer} observer */
export function saveFile(observer) {
  /** @param {string} text */
  const quoted = (text) => `"${text.replace(/^'*[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const header = "experiment,key,schedule,step,shown,answer,rt_us,dropped,refresh,width,millidegrees,fits,time";
  const lines = [[header, ...observer.details.map((_, i) => `detail_${i + 1}`)].join()];
  for (const name of namesUnder(`answer/${observer.key}/`)) {
    /** @type {TrialReport} */
    const r = { ...observer, ...recall(name) };
    const trial = [experiment.id, r.key, r.schedule, r.step, r.shown.join(" "), r.answer.join(" ")];
    const measures = [r.rt * 1e6, r.dropped, r.refresh, r.width, r.degrees * 1e3, Number(r.fits), r.time];
    lines.push([...trial, ...measures.map(Math.round), ...r.details.map(quoted)].join());
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" }));
  link.download = `answers-${observer.key.slice(0, 6)}-${lines.length - 1}.csv`;
  link.click();
}
