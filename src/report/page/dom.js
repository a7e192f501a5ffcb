// Builds elements. Text from the trace only ever becomes text nodes and attribute values.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Child | Child[])[]} children
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text */
function code(text) {
  return element("code", {}, text);
}

/** @param {string} text in which names stand between backquotes */
function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? code(part) : part));
}

/** @param {string} kind a class @param {string} text */
function paragraph(kind, text) {
  return element("p", { class: kind }, prose(text));
}

/** @param {string} label @param {() => void} press @param {Record<string, string>} attributes */
function button(label, press, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", press);
  return made;
}

/**
 * Buttons of which one is pressed, at first the first.
 * @param {string} label @param {string[]} names @param {(name: string) => void} choose
 */
function choices(label, names, choose) {
  /** @type {HTMLButtonElement[]} */
  const buttons = names.map((name, chosen) => {
    const press = () => {
      buttons.forEach((each, index) => each.setAttribute("aria-pressed", String(index === chosen)));
      choose(name);
    };
    return button(name, press, { "aria-pressed": String(chosen === 0) });
  });
  return element("span", { class: "choices", role: "group", "aria-label": label }, buttons);
}

/**
 * Tells the style sheet how much of an element to fill.
 * @param {HTMLElement} target @param {number} share
 */
function filled(target, share) {
  target.style.setProperty("--share", `${(100 * share).toFixed(1)}%`);
  return target;
}

/** @param {[label: string, value: string][]} pairs */
function figures(pairs) {
  const items = pairs.map(([label, value]) => element("div", {}, element("dt", {}, label), element("dd", {}, value)));
  return element("dl", { class: "figures" }, items);
}

/** @param {Child | Child[]} summary @param {() => Node} build called when it is first opened */
function folded(summary, build) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(build()), { once: true });
  return details;
}
