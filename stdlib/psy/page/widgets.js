// Small parts of screens. Text only ever enters the page as text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {Node | string} label @param {() => void} act @param {string} [key] shown beside the label */
export function button(label, act, key) {
  const element = make("button", "jspsych-btn", label, ...(key ? [make("kbd", "", key)] : []));
  element.type = "button";
  element.addEventListener("click", () => {
    element.blur(); // or the space bar would press it again
    act();
  });
  return element;
}

/** @param {string} text */
export function prose(text) {
  return make("div", "prose", ...text.split(/\n\s*\n/).map((paragraph) => make("p", "", paragraph)));
}

/** @param {Node[]} children */
export function row(...children) {
  return make("div", "row", ...children);
}

/**
 * Listens for keys through jsPsych, which ignores one that is held down.
 * @param {import("jspsych").JsPsych} jsPsych @param {Record<string, () => void>} keys
 * @returns {() => void} stops listening
 */
export function listen(jsPsych, keys) {
  const listener = jsPsych.pluginAPI.getKeyboardResponse({
    valid_responses: Object.keys(keys),
    persist: true,
    callback_function: (/** @type {{key: string}} */ { key }) => keys[key.toLowerCase()](),
  });
  return () => jsPsych.pluginAPI.cancelKeyboardResponse(listener);
}

/** Keeps a double click, a held Enter or a browser's shortcut from answering what the observer has not yet seen. */
export function ignoreSlips() {
  addEventListener(
    "click",
    (event) => {
      if (event.detail !== 2 || event.pointerType === "touch") return;
      event.stopPropagation();
      event.preventDefault();
    },
    true,
  );
  addEventListener(
    "keydown",
    (event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
      if (event.ctrlKey || event.metaKey || event.altKey) event.stopPropagation();
    },
    true,
  );
}

/** @returns {Promise<number>} the time of the next frame */
export function nextFrame() {
  return new Promise(requestAnimationFrame);
}
