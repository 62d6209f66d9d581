// Building elements. Text is always added as text, never as markup.

export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  Object.assign(node, properties);
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, kind = "") => el(`button${kind}`, { type: "button", onclick }, text);
export const field = (text, input, kind = "") => el(`label${kind}`, {}, text, input);
export const row = (...children) => el("div.row", {}, children);
export const faint = (text) => el("p.faint", {}, text);
export const card = (title, ...children) => el("div.card", {}, el("h2", {}, title), children);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const warnings = (texts) => texts.map((text) => el("p.warning", {}, text));

export function select(options) {
  return el("select", {}, options.map(([value, text = value]) => el("option", { value }, text)));
}

export function form(title, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return el("form.card", { onsubmit, ariaLabel: title }, el("h2", {}, title), children);
}

export function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

export const times = (llr) => Number(Math.exp(Math.abs(llr)).toPrecision(2));

export function ratio(llr) {
  return `${llr < 0 && times(llr) > 1 ? "1/" : ""}${times(llr).toLocaleString("en")}`;
}

// The place of one task's answer: empty, working, failed or done. Only the latest run shows.
export class Outcome {
  constructor(empty, node = el("div.outcome", { ariaLive: "polite" })) {
    this.empty = empty;
    this.node = node;
    this.reset();
  }

  reset() {
    this.running?.abort();
    fill(this.node, this.empty && faint(this.empty));
  }

  async run(doing, work, { cancellable = false } = {}) {
    this.running?.abort();
    const { signal } = (this.running = new AbortController());
    const [text, bar] = [el("p", {}, `${doing}…`), el("progress", { ariaLabel: doing })];
    fill(this.node, text, bar, cancellable && button("Cancel", () => this.reset(), ".small"));
    const progress = ({ task, done, total }) => {
      text.textContent = `${task || doing}…`;
      if (total > 1) Object.assign(bar, { max: total, value: done });
      else bar.removeAttribute("value");
    };
    try {
      const shown = await work({ signal, progress });
      if (!signal.aborted) fill(this.node, shown);
    } catch (error) {
      if (!signal.aborted) fill(this.node, el("p.failed", { role: "alert" }, error.message));
    }
  }
}
