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
 * Notes the keyboard's place and the scrolling. The function that it returns goes back there, also in new elements.
 * @param {Element} container
 */
export function keepPlace(container) {
  const active = document.activeElement;
  const focused = active && container.contains(active) ? identity(active) : undefined;
  const areas = () => [...container.querySelectorAll(".scroll")];
  const scrolled = areas().map((area) => ({ left: area.scrollLeft, top: area.scrollTop }));
  return () => {
    for (const [i, area] of areas().entries()) area.scrollTo(scrolled[i] ?? {});
    if (focused === undefined) return;
    const stops = [
      .../** @type {NodeListOf<HTMLElement>} */ (container.querySelectorAll("a, input, button:enabled, [tabindex]")),
    ];
    (stops.find((element) => identity(element) === focused) ?? stops[0])?.focus({ preventScroll: true });
  };
}

/** @param {Element} container @param {Child} content */
function replace(container, content) {
  const returnToPlace = keepPlace(container);
  container.replaceChildren(...flatten(content));
  returnToPlace();
}

/** Replaces the content if it differs. @param {Element} container @param {Child[]} children */
export function show(container, ...children) {
  const fresh = html("div", {}, children);
  if (fresh.innerHTML !== container.innerHTML) replace(container, [...fresh.childNodes]);
}

/** A place for content that is dear to make, or that the reader works in. It is made anew only for another `subject`. */
export function slot() {
  const area = html("div");
  let shown = "";
  return {
    area,
    /** @param {string} subject @param {() => Child | Promise<Child>} make */
    async fill(subject, make) {
      if (subject === shown) return;
      replace(area, await make());
      shown = subject;
    },
  };
}

/**
 * Resolves to the value of the button that closed it.
 * @param {string} title @param {Child} content @param {Child[]} buttons @returns {Promise<string>}
 */
export function dialog(title, content, ...buttons) {
  const returnToPlace = keepPlace(document.body);
  const heading = html("h2", { id: "question" }, title);
  const box = html(
    "dialog",
    { "aria-labelledby": "question" },
    heading,
    content,
    html("form", { method: "dialog" }, buttons),
  );
  document.body.append(box);
  box.showModal();
  return new Promise((resolve) => {
    box.addEventListener("close", () => {
      box.remove();
      // A refresh may have replaced the button that opened it.
      if (document.activeElement === document.body) returnToPlace();
      resolve(box.returnValue);
    });
  });
}
