// The screens of an experiment. Each fills an element, and resolves when the observer is done with it.

import { display, measureRefresh, Stage, View } from "./stage.js";
import { experiment, loadStimuli, pause, record, settings } from "./store.js";
import { task } from "./tasks.js";
import { button, listen, make, prose, row } from "./widgets.js";

/** @typedef {{jsPsych: import("jspsych").JsPsych, element: HTMLElement}} Screen */

/**
 * Shows some content above buttons. The space bar or Enter presses the first, unless told not to.
 * @param {Screen} screen @param {Node[]} content @param {string[]} labels
 * @returns {Promise<number>} which was pressed
 */
export function choose({ jsPsych, element }, content, labels = ["Continue"], byKey = true) {
  return new Promise((resolve) => {
    const presses = labels.map((_, index) => () => {
      stop();
      resolve(index);
    });
    const stop = listen(jsPsych, byKey ? { " ": presses[0], enter: presses[0] } : {});
    element.replaceChildren(...content, row(...labels.map((label, index) => button(label, presses[index]))));
    element.closest(".jspsych-display-element")?.scrollTo(0, 0);
  });
}

/** @param {Screen} screen */
export async function preload({ element }) {
  const bar = make("progress", "");
  element.replaceChildren(prose("Loading the images…"), bar);
  display.file = await loadStimuli((share) => {
    bar.value = share;
  });
  await measureRefresh();
}

/** @param {Screen} screen @param {Node[]} content @param {HTMLInputElement[]} inputs */
function fillIn({ element }, content, inputs) {
  const form = make("form", "", ...content, row(make("button", "jspsych-btn", "Continue")));
  element.replaceChildren(form);
  inputs[0].focus();
  return new Promise((resolve) =>
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      // jsPsych hears keys only while its own element has the focus.
      element.closest("body")?.focus();
      resolve(undefined);
    }),
  );
}

/** @param {Screen} screen */
export async function askDetails(screen) {
  const names = settings.details ?? [];
  const inputs = names.map(() => Object.assign(make("input", ""), { maxLength: 200, autocomplete: "off" }));
  if (names.length > 0) {
    const fields = names.map((name, i) => make("label", "", name, inputs[i]));
    await fillIn(screen, fields, inputs);
  }
  return inputs.map((input) => input.value.trim());
}

/** @param {Screen} screen */
export async function calibrate(screen) {
  const cardWidth = 53.98; // millimetres: the short side of an ID-1 card (ISO/IEC 7810), which fits a phone
  const card = make("div", "card");
  const most = Math.min(600, document.documentElement.clientWidth - 4);
  const slider = Object.assign(make("input", "size"), { type: "range", min: "100", max: String(most), value: "204" });
  const resize = () => {
    card.style.width = `${slider.value}px`;
  };
  slider.addEventListener("input", resize);
  resize();
  const match = "Hold a bank card upright against the screen. Move the slider until the box is as wide as the card.";
  await fillIn(screen, [prose(match), slider, card], [slider]);
  const pixelsPerMillimetre = (slider.valueAsNumber * devicePixelRatio) / cardWidth;

  const distance = Object.assign(make("input", ""), {
    type: "number",
    min: "10",
    max: "500",
    step: "any",
    required: true,
  });
  const sit =
    "Sit as you will during the experiment, and measure how far your eyes are from the screen. Keep to that distance.";
  await fillIn(screen, [prose(sit), make("label", "", "Distance in centimetres", distance)], [distance]);
  display.calibration = { pixelsPerMillimetre, distance: distance.valueAsNumber };
}

/** @param {Screen} screen @param {number} index */
export async function showExample(screen, index) {
  const examples = experiment.examples ?? [];
  const stage = new Stage(await View.of([examples[index].clip]));
  const caption = make("p", "question", examples[index].caption);
  const chosen = choose(screen, [
    make("p", "hint", `Example ${index + 1} of ${examples.length}`),
    stage.element,
    caption,
  ]);
  stage.layOut(screen.element);
  stage.play(true, () => {});
  await chosen;
  stage.stop();
}

let toldOfSize = false;

/** @param {Screen} screen @param {Observer} observer @param {number} step @returns {Promise<void>} */
export async function runTrial(screen, observer, step) {
  const { jsPsych, element } = screen;
  const shown = experiment.schedules[observer.schedule][step];
  const [views] = await Promise.all([View.of(shown), pause(settings.gap)]);
  const stage = new Stage(views);
  /** @type {(given: number[]) => void} */
  let answered = () => {};
  const controls = task.controls(stage.slots, (given) => stage.running && answered(given));
  const question = make("p", "question", settings.question);
  const trial = make("div", "trial", stage.element, make("div", "controls", question, controls.element));
  element.replaceChildren(trial);
  stage.layOut(element);
  // Below a tall image, the answers would have to be scrolled to on every trial.
  trial.classList.toggle("beside", element.offsetHeight > innerHeight && stage.element.offsetWidth + 360 < innerWidth);
  if (!stage.fits() && !toldOfSize) {
    toldOfSize = true;
    stage.stop();
    const advice =
      "The images do not fit in this window. If you can, enlarge it or turn your phone. If not, scroll to see them whole.";
    await choose(screen, [prose(advice)]);
    return runTrial(screen, observer, step);
  }
  let stopListening = () => {};
  /** @type {[number[], Measures]} */
  const [answer, measures] = await new Promise((resolve) => {
    stage.play(false, () => {
      answered = (given) => resolve([given, stage.stop()]);
      trial.dataset.ready = String(step + 1);
      stopListening = listen(jsPsych, controls.keys);
    });
  });
  stopListening();
  element.replaceChildren();
  const sent = record(observer, { ...measures, step, shown, answer, time: Math.round(Date.now() / 1000) });
  const correct = settings.feedback ? await sent : undefined;
  if (correct !== undefined) {
    element.replaceChildren(make("p", "feedback", correct ? "Right" : "Wrong"));
    await pause(0.5);
  }
}
