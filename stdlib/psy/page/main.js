// The course of an experiment, as a jsPsych timeline.

import { askDetails, calibrate, choose, preload, runTrial, showExample } from "./screens.js";
import {
  currentObserver,
  enrol,
  experiment,
  forgetObserver,
  nextStep,
  saveFile,
  sendAll,
  settings,
  stopKeeping,
  takeOver,
} from "./store.js";
import { task } from "./tasks.js";
import { ignoreSlips, make, prose } from "./widgets.js";

/** @typedef {import("./screens.js").Screen} Screen */

const length = experiment.schedules[0].length;
const jsPsych = jsPsychModule.initJsPsych({
  show_progress_bar: true,
  auto_update_progress_bar: false,
  message_progress_bar: "",
  override_safe_mode: true,
});

/** A jsPsych plugin whose trial is one of our screens. */
class ScreenPlugin {
  static info = {
    name: "sheen-screen",
    version: "1",
    parameters: { show: { type: jsPsychModule.ParameterType.FUNCTION, default: undefined } },
    data: {},
  };

  /** @param {HTMLElement} element @param {{show: (screen: Screen) => Promise<unknown>}} trial */
  async trial(element, { show }) {
    await show({ jsPsych, element });
    return {};
  }
}

/** @param {(screen: Screen) => Promise<unknown>} show */
function screenOf(show) {
  return { type: ScreenPlugin, show };
}

function enrolled() {
  const observer = currentObserver();
  if (!observer) throw new Error("Someone has started again in another tab.");
  return observer;
}

const heading = () => make("h1", "", settings.title);

/** @param {Screen} screen */
async function welcomeBack(screen) {
  const observer = currentObserver();
  if (!observer || nextStep(observer) === length) return;
  // An exported page is the only copy of its answers, so nobody else may start until they are saved.
  const [save, leave] = ["Save my answers so far", "I am someone else"];
  let labels = ["Continue", experiment.offline ? save : leave];
  const text = `Welcome back. You have answered ${nextStep(observer)} of ${length} trials.`;
  for (;;) {
    const chosen = labels[await choose(screen, [heading(), prose(text)], labels)];
    if (chosen === leave) forgetObserver();
    if (chosen !== save) return;
    saveFile(observer);
    labels = ["Continue", save, leave];
  }
}

/** @param {Screen} screen */
async function join(screen) {
  const agreement = ["I agree", "I do not agree"];
  while (settings.consent && (await choose(screen, [heading(), prose(settings.consent)], agreement, false)) === 1) {
    await choose(screen, [prose("Nothing has been stored. You can close this page.")], ["Back"], false);
  }
  await enrol(await askDetails(screen));
}

/** @param {Screen} screen */
async function takeStep(screen) {
  const observer = enrolled();
  const step = nextStep(observer);
  if (step === length) return;
  if (jsPsych.progressBar) jsPsych.progressBar.progress = step / length;
  await runTrial(screen, observer, step);
  if (step + 1 < length && (step + 1) % settings.breakEvery === 0) {
    await choose(screen, [prose(`Take a break. You have done ${step + 1} of ${length} trials.`)]);
  }
}

/** @param {Screen} screen */
async function finish(screen) {
  const observer = enrolled();
  if (jsPsych.progressBar) jsPsych.progressBar.progress = 1;
  screen.element.replaceChildren(prose("Saving your answers. Please keep this page open."));
  await sendAll();
  const again = "Start again as someone else";
  if (experiment.offline) {
    const thanks = prose("Thank you. Now save your answers, and send the file to the experimenter.");
    for (let labels = ["Save my answers"]; (await choose(screen, [thanks], labels, false)) === 0; ) {
      saveFile(observer);
      labels = ["Save them again", again];
    }
  } else {
    await choose(
      screen,
      [prose("Thank you. All your answers are saved, and you can close this page.")],
      [again],
      false,
    );
  }
  forgetObserver();
  location.reload();
}

function isUnfinished() {
  const observer = currentObserver();
  return !observer || nextStep(observer) < length;
}

const pages = [
  ...(settings.instructions ?? []),
  `${settings.question}\n\n${task.help} There ${length === 1 ? "is 1 trial" : `are ${length} trials`}.`,
];
const introduction = [
  ...pages.map((page) => screenOf((screen) => choose(screen, [heading(), prose(page)]))),
  ...(experiment.examples ?? []).map((_, index) => screenOf((screen) => showExample(screen, index))),
  ...(experiment.examples ? [screenOf((screen) => choose(screen, [prose("The trials begin now.")]))] : []),
];
const session = [
  screenOf(preload),
  { timeline: [screenOf(join)], conditional_function: () => !currentObserver() },
  // Someone who comes back may sit elsewhere, so they calibrate again.
  ...(settings.size.degrees ? [screenOf(calibrate)] : []),
  { timeline: introduction, conditional_function: () => nextStep(enrolled()) === 0 },
  { timeline: [screenOf(takeStep)], loop_function: isUnfinished },
];

/** @param {unknown} failure */
function halt(failure) {
  if (document.querySelector(".halted")) return;
  stopKeeping();
  const cause = failure instanceof Error ? failure.message : String(failure);
  const text = `The experiment has stopped. ${cause}\n\nReload the page to go on, or tell the experimenter.`;
  document.body.replaceChildren(make("div", "halted", prose(text)));
}

addEventListener("unhandledrejection", (event) => halt(event.reason));
addEventListener("error", (event) => halt(event.error));
const { grey } = experiment;
document.documentElement.style.setProperty("--grey", `rgb(${grey} ${grey} ${grey})`);
document.documentElement.style.setProperty("--ink", grey < 120 ? "white" : "black");
ignoreSlips();
takeOver(() => halt("It has been opened in another tab."));
sendAll();
jsPsych.run([screenOf(welcomeBack), { timeline: session, conditional_function: isUnfinished }, screenOf(finish)]);
