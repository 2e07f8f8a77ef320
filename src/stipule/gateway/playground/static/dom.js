// Text from a reply, a rule or the server only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

/** Make an element. `"p.hint"` names a tag and its classes. Empty children are left out. */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, children);
}

export function fill(parent, children) {
  parent.replaceChildren();
  // One at a time, since a long reply can have more pieces than a call can take arguments.
  for (const child of children.flat(2)) if (child) parent.append(child);
  return parent;
}

export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function button(name, onClick, ...children) {
  const node = element(name, ...children);
  node.addEventListener("click", onClick);
  return node;
}

/** An input or a text area. The browser must neither remember it nor send it to a spell checker. */
export function textBox(name, value, attributes = {}) {
  const box = withAttributes(element(name), { autocomplete: "off", spellcheck: false, ...attributes });
  box.value = value;
  return box;
}

const lastShown = new WeakMap();

/** Rebuild a part only when its data has changed, so that it keeps its focus and its open menus. */
export function refill(parent, data, build) {
  const signature = JSON.stringify(data);
  if (lastShown.get(parent) === signature) return;
  lastShown.set(parent, signature);
  fill(parent, build());
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

/** Show what the server's messages put between backticks as code. */
export function withCode(message) {
  return message.split(/`([^`\n]+)`/).map((piece, at) => (at % 2 ? element("code", piece) : piece));
}

export function sentence(message) {
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.?!]$/.test(message) ? "" : ".");
}
