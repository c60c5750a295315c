// Shows stimuli at their size, frame by frame, and counts the frames that were missed.

import { experiment, settings } from "./store.js";
import { make, nextFrame } from "./widgets.js";

/** What is known of this screen. */
export const display = {
  /** @type {(index: number) => Blob} */
  file: () => new Blob(),
  /** Milliseconds from one refresh to the next. */
  period: 1000 / 60,
  /** @type {Calibration | null} */
  calibration: null,
};

export async function measureRefresh() {
  const intervals = [];
  for (let last = await nextFrame(); intervals.length < 20; ) {
    const now = await nextFrame();
    intervals.push(now - last);
    last = now;
  }
  // Clocks are coarse, so the middle half is averaged.
  const middle = intervals.sort((a, b) => a - b).slice(5, 15);
  display.period = Math.max(1, middle.reduce((sum, interval) => sum + interval) / middle.length);
}

/** Gives each pixel as one number, with red in its lowest byte. @param {ImageBitmap} picture */
function pixelsOf(picture) {
  const canvas = make("canvas", "");
  [canvas.width, canvas.height] = [picture.width, picture.height];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  context.drawImage(picture, 0, 0);
  return new Int32Array(context.getImageData(0, 0, picture.width, picture.height).data.buffer);
}

/** @param {number} clip @returns {Promise<Frame[]>} */
function decode(clip) {
  const planes = settings.dither ? 2 : 1;
  /** @param {number} index */
  const bitmap = (index) => createImageBitmap(display.file(index), { colorSpaceConversion: "none" });
  return Promise.all(
    Array.from({ length: experiment.frames }, async (_, frame) => {
      const index = (clip * experiment.frames + frame) * planes;
      const picture = await bitmap(index);
      if (!settings.dither) return { picture };
      return { picture, levels: pixelsOf(picture), fractions: pixelsOf(await bitmap(index + 1)) };
    }),
  );
}

/** One image or video on the screen. */
export class View {
  /** @param {Frame[]} frames */
  constructor(frames) {
    this.frames = frames;
    this.canvas = make("canvas", "stimulus");
    [this.canvas.width, this.canvas.height] = [frames[0].picture.width, frames[0].picture.height];
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.dithered = settings.dither ? new ImageData(this.canvas.width, this.canvas.height) : null;
    this.drawn = -1;
  }

  /** @param {number[]} clips */
  static of(clips) {
    return Promise.all(clips.map(async (clip) => new View(await decode(clip))));
  }

  /** @param {number} width in the screen's own pixels */
  resize(width) {
    const { canvas } = this;
    canvas.style.width = `${width / devicePixelRatio}px`;
    canvas.style.height = `${Math.round((width * canvas.height) / canvas.width) / devicePixelRatio}px`;
    // At any size but a whole multiple, repeating pixels would add a pattern of its own.
    canvas.style.imageRendering = width % canvas.width === 0 ? "pixelated" : "auto";
  }

  /** @param {number} index of the frame, or -1 for none */
  draw(index) {
    const { picture, levels, fractions } = this.frames[index] ?? {};
    if (this.dithered && levels && fractions) {
      dither(new Int32Array(this.dithered.data.buffer), levels, fractions);
      this.context.putImageData(this.dithered, 0, 0);
    } else if (index !== this.drawn) {
      this.context.clearRect(0, 0, this.canvas.width, this.canvas.height);
      if (picture) this.context.drawImage(picture, 0, 0);
    }
    this.drawn = index;
  }

  release() {
    for (const { picture } of this.frames) picture.close();
  }
}

/**
 * A channel goes up a level if its fraction and a random byte carry; a level of 255 has no fraction.
 * The channels of a pixel share the byte, so that greys stay grey.
 * @param {Int32Array} shown @param {Int32Array} levels @param {Int32Array} fractions
 */
function dither(shown, levels, fractions) {
  let state = (Math.random() * 2 ** 31) | 1;
  for (let i = 0; i < shown.length; i++) {
    state ^= state << 13; // Marsaglia's xorshift
    state ^= state >>> 17;
    state ^= state << 5;
    const chance = state >>> 24;
    const redAndBlue = ((fractions[i] & 0xff00ff) + (chance | (chance << 16))) & 0x1000100;
    const green = ((fractions[i] & 0xff00) + (chance << 8)) & 0x10000;
    shown[i] = levels[i] + ((redAndBlue | green) >> 8);
  }
}

/** Views in a row, above whatever else the screen has. */
export class Stage {
  /** @param {View[]} views */
  constructor(views) {
    this.views = views;
    this.slots = views.map((view) => make("div", "slot", view.canvas));
    this.element = make("div", "stage", ...this.slots);
    this.width = 0;
    this.dropped = 0;
    this.onset = 0;
    this.running = true;
  }

  /** Sizes the views, once the whole screen is in the page. @param {HTMLElement} screen */
  layOut(screen) {
    const { zoom, degrees } = settings.size;
    const { calibration } = display;
    const { width, height } = this.views[0].canvas;
    const count = this.views.length;
    const across = document.documentElement.clientWidth - 16;
    let columns = count;
    if (zoom) {
      this.width = zoom * width;
    } else if (calibration) {
      const millimetres = 20 * calibration.distance * Math.tan((degrees * Math.PI) / 360);
      this.width = Math.max(1, Math.round(millimetres * calibration.pixelsPerMillimetre));
    } else {
      const down = innerHeight - (screen.offsetHeight - this.element.offsetHeight) - 32;
      const below = 12 + this.slots[0].offsetHeight - this.views[0].canvas.offsetHeight;
      /** @param {number} columns */
      const widthIn = (columns) =>
        Math.min(across / columns - 12, ((down / Math.ceil(count / columns) - below) * width) / height);
      // Another row must be worth it.
      for (let fewer = count - 1; fewer > 1 && settings.task === "order"; fewer--) {
        if (widthIn(fewer) > 1.2 * widthIn(columns)) columns = fewer;
      }
      this.width = Math.floor(Math.max(32, widthIn(columns)) * devicePixelRatio);
    }
    if (settings.task === "order") {
      columns = Math.max(1, Math.min(columns, Math.floor(across / (this.width / devicePixelRatio + 12))));
    }
    this.element.style.gridTemplateColumns = `repeat(${columns}, max-content)`;
    for (const view of this.views) view.resize(this.width);
  }

  /** Plays until stopped. @param {boolean} loop @param {() => void} ready is called once an answer may be given */
  async play(loop, ready) {
    const isVideo = experiment.frames > 1;
    const interval = isVideo ? 1000 / settings.frameRate : 1000 * settings.duration || Infinity;
    let last = await nextFrame();
    let shown = -1;
    let answerable = false;
    const start = last;
    for (let now = start; this.running; now = await nextFrame()) {
      // Frames are due by the clock, so a video lasts as long on any screen. The first always shows.
      const due = now === start ? 0 : Math.floor((now - start + display.period / 2) / interval);
      if (shown < experiment.frames) {
        const late = Math.round((now - last) / display.period) - 1;
        this.dropped += Math.max(0, isVideo ? Math.min(due, experiment.frames) - shown - 1 : late);
      }
      const frame = loop ? due % (isVideo ? experiment.frames + Math.ceil(settings.frameRate / 2) : 1) : due;
      for (const view of this.views) view.draw(frame < experiment.frames ? frame : -1);
      if (!answerable && (!isVideo || due >= experiment.frames)) {
        [answerable, this.onset] = [true, now];
        ready();
      }
      [last, shown] = [now, due];
    }
  }

  fits() {
    const { clientWidth, clientHeight } = document.documentElement;
    return this.views.every(({ canvas }) => {
      const box = canvas.getBoundingClientRect();
      return box.left > -1 && box.top > -1 && box.right < clientWidth + 1 && box.bottom < clientHeight + 1;
    });
  }

  /** Ends the showing. @returns {Measures} */
  stop() {
    const rt = Math.max(0, Math.round(10 * (performance.now() - this.onset))) / 1e4;
    const fits = this.fits();
    const { calibration } = display;
    const radians = calibration
      ? 2 * Math.atan(this.width / calibration.pixelsPerMillimetre / (20 * calibration.distance))
      : 0;
    this.running = false;
    for (const view of this.views) view.release();
    const degrees = Math.round((radians * 180e3) / Math.PI) / 1e3;
    return { rt, dropped: this.dropped, refresh: Math.round(1000 / display.period), width: this.width, degrees, fits };
  }
}
