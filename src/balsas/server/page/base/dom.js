// Building elements. Text is always added as text, never as markup.

/**
 * @template {string} Tag
 * @param {Tag} tag With any classes, as in "p.faint".
 * @param {Partial<Tagged<Tag>>} properties
 * @param {Child[]} children
 */
export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = /** @type {Tagged<Tag>} */ (document.createElement(name));
  if (classes.length) node.classList.add(...classes);
  Object.assign(node, properties);
  fill(node, children);
  return node;
}

/** @type {(child: Child) => (Node | string)[]} */
const flattened = (child) =>
  Array.isArray(child) ? child.flatMap(flattened) : child ? [child] : [];

/** @type {(node: Element, ...children: Child[]) => void} */
export const fill = (node, ...children) => node.replaceChildren(...flattened(children));

/**
 * A button on which a double click is one action.
 * @type {(text: string, act: () => unknown, kind?: string) => HTMLButtonElement}
 */
export const button = (text, act, kind = "") =>
  el(
    "button",
    { type: "button", className: kind, onclick: (event) => void (event.detail > 1 || act()) },
    text,
  );

/** @type {(text: string) => HTMLButtonElement} */
export const submitButton = (text) =>
  el("button.primary", { onclick: (event) => event.detail < 2 }, text);

/**
 * A form that only its own controls are in, so that Enter in a recording's panel submits nothing.
 * @type {(name: string, submit: () => unknown, ...children: Child[]) => HTMLFormElement}
 */
export function form(name, submit, ...children) {
  const node = el("form", { ariaLabel: name }, children);
  node.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return node;
}

/** @type {(text: string, input: HTMLElement, kind?: string) => HTMLElement} */
export const field = (text, input, kind = "") =>
  el("label", { className: kind }, el("span", {}, text), input);

/** @type {(input: HTMLInputElement, text: string) => HTMLElement} */
export const ticked = (input, text) => el("label.inline", {}, input, text);

/** @type {(options: string[][]) => HTMLSelectElement} Each option is [value, text] or [value]. */
export const select = (options) =>
  el(
    "select",
    {},
    options.map(([value, text = value]) => el("option", { value }, text)),
  );

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => el("div.row", {}, children);

/** @type {(...children: Child[]) => HTMLElement} */
export const faint = (...children) => el("p.faint", {}, children);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) =>
  el("div.card", { role: "group", ariaLabel: title }, el("h2", {}, title), children);

/** @type {(items: Child[]) => HTMLElement} */
export const list = (items) =>
  el(
    "ul.list",
    {},
    items.map((item) => el("li", {}, item)),
  );

/** @type {(view: string, argument: string, text?: string) => HTMLElement} */
export const link = (view, argument, text = argument) =>
  el("a", { href: `#${view}/${encodeURIComponent(argument)}` }, text);

/**
 * A button that asks once more before it acts.
 * @type {(text: string, sure: string, act: () => unknown) => HTMLElement}
 */
export function confirming(text, sure, act) {
  const node = el("span.row.tight");
  /** @type {(...buttons: HTMLElement[]) => void} */
  const offer = (...buttons) => {
    fill(node, buttons);
    buttons[0].focus();
  };
  const keep = button("Keep", () => offer(ask), "small");
  const ask = button(text, () => offer(keep, button(sure, act, "small danger")), "small");
  fill(node, ask);
  return node;
}
