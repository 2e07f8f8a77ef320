// The pieces from which the views build their results.

import { button, element, withAttributes } from "./dom.js";
import { offsetsIn } from "./offsets.js";

export function card(title, actions, ...content) {
  const heading = element("div.heading", element("h2", title), element("div.actions", actions));
  return withAttributes(element("section.card", heading, ...content), { "aria-label": title });
}

/** One row of a list of findings. With `onChoose`, it is a button. */
export function finding({ tone, title, place, lines, onChoose }) {
  const content = [element("span.title", element("b", title), " ", element("small", place)), lines];
  const name = `finding.${tone}`;
  return element("li", onChoose ? button(`button.${name}`, onChoose, content) : element(`div.${name}`, content));
}

export const bullets = (texts) => texts.length > 0 && element("ul.bullets", texts.map((text) => element("li", text)));

function changed(tag, text, code) {
  // A change of line breaks alone needs a sign, or it would not show.
  const pieces = text.trim() ? text : text.split("\n").map((line, at) => [at > 0 && element("span.break", "\n"), line]);
  return text && withAttributes(element(tag, pieces), { title: code });
}

/** Show a text with its edits struck out and written in. */
export function diff(text, edits) {
  const at = offsetsIn(text);
  const pieces = edits.map((edit, index) => [
    text.slice(at(edits[index - 1]?.end ?? 0), at(edit.start)),
    changed("del", edit.before, edit.code),
    changed("ins", edit.after, edit.code),
  ]);
  return element("div.diff", pieces, text.slice(at(edits.at(-1)?.end ?? 0)));
}

// The Clipboard API is missing on plain HTTP, except on loopback.
function copyTheOldWay(text) {
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", put);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", put);
  return isCopied;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyTheOldWay(text);
  }
}

export function copyButton(workbench, label, text) {
  const status = withAttributes(element("span.hint"), { role: "status" });
  const onClick = async () => {
    if (!workbench.isStale) status.textContent = (await copy(text)) ? "Copied." : "The browser refused to copy.";
  };
  return [status, button("button", onClick, label)];
}
