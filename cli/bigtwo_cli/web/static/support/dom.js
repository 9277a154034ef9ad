// Builds elements. Text is only ever added as text, so a name cannot become markup.
import { complain } from "./api.js";

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null && (value !== false || name.startsWith("aria-"))) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replaces an element's children. Lists are flattened, and what is false, null or "" is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** `selector` is a tag with any classes, such as "p.note". */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = filled(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A drop-down list of [value, label] pairs. */
export function choice(options, chosen, onChange) {
  const items = options.map(([value, label]) =>
    h("option", { value, selected: String(value) === String(chosen) }, label),
  );
  return h("select", { onchange: (event) => onChange?.(event.target.value) }, items);
}

export function field(label, control) {
  return h("label.field", {}, h("span", {}, label), control);
}

export function tick(label, checked, onChange) {
  const box = h("input", { type: "checkbox", checked, onchange: () => onChange(box.checked) });
  return h("label.tick", {}, box, label);
}

/** Unlike `disabled`, this leaves a button the keyboard's focus. */
export function setUsable(button, usable) {
  button.ariaDisabled = String(!usable);
}

/** If `onPress` makes a request that fails, the page says so. */
export function action(selector, label, onPress, attributes = {}) {
  const onclick = () => button.ariaDisabled !== "true" && onPress()?.catch(complain);
  const button = h(selector, { type: "button", onclick, ...attributes }, label);
  return button;
}

/** Says something to a screen reader. */
export function announce(text) {
  const announcer = document.getElementById("announcer");
  announcer.append(h("p", {}, text));
  if (announcer.children.length > 12) announcer.firstChild.remove();
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
