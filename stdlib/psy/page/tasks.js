// How each task is answered, by pointer and by keys. answer.go says what the numbers mean.

import { settings } from "./store.js";
import { button, make, row } from "./widgets.js";

/** @typedef {(slots: HTMLElement[], answer: (given: number[]) => void) => Controls} Task */

/** @type {Task} */
function rate(_, answer) {
  const { points, labels } = settings;
  const scale = row();
  /** @type {Controls["keys"]} */
  const keys = {};
  for (let point = 1; point <= points; point++) {
    keys[point] = () => answer([point]);
    const end = { 1: labels[0], [points]: labels[1] }[point] ?? "";
    const label = labels.length === points ? labels[point - 1] : end;
    scale.append(make("div", "point", button(String(point), keys[point]), make("small", "", label)));
  }
  scale.classList.add("scale");
  return { element: scale, keys };
}

/** @type {Task} */
function sayYesOrNo(_, answer) {
  let flagged = 0;
  const no = () => answer([0, flagged]);
  const yes = () => answer([1, flagged]);
  const element = make("div", "", row(button(settings.labels[0], no, "F"), button(settings.labels[1], yes, "J")));
  /** @type {Controls["keys"]} */
  const keys = { f: no, arrowleft: no, j: yes, arrowright: yes };
  if (settings.noObject) {
    keys.x = () => {
      flagged = 1 - flagged;
      flag.ariaPressed = String(flagged === 1);
    };
    const flag = button("I see no object", keys.x, "X");
    flag.ariaPressed = "false";
    element.append(row(flag));
  }
  return { element, keys };
}

/** @type {Task} */
function pickSide(slots, answer) {
  const left = () => answer([0]);
  const right = () => answer([1]);
  slots[0].addEventListener("click", left);
  slots[slots.length - 1].addEventListener("click", right);
  return {
    element: row(button("left", left, "F"), button("right", right, "J")),
    keys: { f: left, arrowleft: left, j: right, arrowright: right },
  };
}

/** @type {Task} */
function putInOrder(slots, answer) {
  /** @type {number[]} */
  const picked = [];
  const prompt = make("p", "hint");
  const finish = () => picked.length === slots.length && answer(picked);
  const done = button("Done", finish, "Enter");
  const badges = slots.map((slot) => slot.appendChild(make("div", "badge")));
  const show = () => {
    badges.forEach((badge, position) => {
      const rank = picked.indexOf(position) + 1;
      badge.replaceChildren(rank ? make("b", "", String(rank)) : make("kbd", "", "ABCDEFGHI"[position]));
    });
    done.disabled = picked.length < slots.length;
  };
  const undo = () => {
    picked.pop();
    show();
  };
  /** @type {Controls["keys"]} */
  const keys = { enter: finish, backspace: undo };
  slots.forEach((slot, position) => {
    const toggle = () => {
      if (picked.includes(position)) picked.splice(picked.indexOf(position), 1);
      else picked.push(position);
      show();
    };
    slot.addEventListener("click", toggle);
    keys["abcdefghi"[position]] = toggle;
  });
  prompt.textContent = `1 = ${settings.labels[0]}, ${slots.length} = ${settings.labels[1]}`;
  show();
  return { element: make("div", "", prompt, row(button("Undo", undo, "⌫"), done)), keys };
}

/** @type {Task} */
function placeInTriangle(_, answer) {
  const steps = 1000;
  /** @type {number[] | null} */
  let place = null;
  const marker = make("div", "marker");
  const field = make("div", "field", make("div", "triangle"), marker);
  const finish = () => place && answer(place);
  const done = button("Done", finish, "Enter");
  /** @param {number} across @param {number} up */
  const moveTo = (across, up) => {
    const y = Math.round(Math.min(Math.max(up, 0), steps));
    const x = Math.round(Math.min(Math.max(across, y / 2), steps - y / 2));
    place = [x, y];
    Object.assign(marker.style, { display: "block", left: `${x / 10}%`, bottom: `${y / 10}%` });
    done.disabled = false;
  };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    if (event.buttons !== 1) return;
    const box = field.getBoundingClientRect();
    moveTo((steps * (event.clientX - box.left)) / box.width, (steps * (box.bottom - event.clientY)) / box.height);
  };
  field.addEventListener("pointerdown", follow);
  field.addEventListener("pointermove", follow);
  /** @param {number} across @param {number} up */
  const nudge = (across, up) => () => {
    const [x, y] = place ?? [500, 300];
    moveTo(x + across, y + up);
  };
  done.disabled = true;
  const [left, right, top] = settings.labels.map((label) => make("small", "", label));
  return {
    element: make("div", "corners", top, field, row(left, right), done),
    keys: {
      enter: finish,
      arrowleft: nudge(-50, 0),
      arrowright: nudge(50, 0),
      arrowup: nudge(0, 50),
      arrowdown: nudge(0, -50),
    },
  };
}

const sides = "Click or tap it, or press F for the left and J for the right.";
const buttons = "Click or tap a button, or press F for the left one and J for the right.";
const flagging = settings.noObject ? " If you see no object, flag that first, and then answer as best you can." : "";

/** @type {{controls: Task, help: string}} */
export const task = {
  rating: { controls: rate, help: "You will see one image at a time. Click or tap a number, or press its key." },
  "yes/no": { controls: sayYesOrNo, help: `You will see one image at a time. ${buttons}${flagging}` },
  video: { controls: sayYesOrNo, help: `Each video plays once, and you answer when it has ended. ${buttons}` },
  choice: { controls: pickSide, help: `You will see two images at a time, and pick one. ${sides}` },
  match: { controls: pickSide, help: `You will see three images, and pick one of the outer two. ${sides}` },
  order: {
    controls: putInOrder,
    help: `Click or tap the images in turn, or press their letters, from “${settings.labels?.[0]}” to “${settings.labels?.[1]}”. Pick one again to take it back.`,
  },
  triangle: {
    controls: placeInTriangle,
    help: "You will see one image at a time. Click or tap the place in the triangle where it belongs, or use the arrow keys. The nearer to a corner, the better that corner describes it.",
  },
}[settings.task];
