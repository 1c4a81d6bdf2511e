// Builds elements. Text only ever becomes text nodes, so no value can turn into markup.

/** @typedef {Node | string | false | null | undefined | Child[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...flatten(children));
  return element;
}

/**
 * An attribute whose value is a function listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element */
function identity(element) {
  return [
    element.tagName,
    element.getAttribute("href") ?? element.getAttribute("data-id") ?? element.textContent,
  ].join();
}

/**
 * Replaces the content if it differs, and keeps the keyboard's place and the sideways scrolling.
 * @param {Element} container @param {Child[]} children
 */
export function show(container, ...children) {
  const fresh = html("div", {}, children);
  if (fresh.innerHTML === container.innerHTML) return;
  const active = document.activeElement;
  const focused = active && container.contains(active) ? identity(active) : undefined;
  const scrolled = [...container.querySelectorAll(".scroll")].map((area) => area.scrollLeft);
  container.replaceChildren(...fresh.childNodes);
  for (const [i, area] of [...container.querySelectorAll(".scroll")].entries()) area.scrollLeft = scrolled[i] ?? 0;
  if (focused === undefined) return;
  const stops = [
    .../** @type {NodeListOf<HTMLElement>} */ (container.querySelectorAll("a, button:enabled, [tabindex]")),
  ];
  (stops.find((element) => identity(element) === focused) ?? stops[0])?.focus({ preventScroll: true });
}
