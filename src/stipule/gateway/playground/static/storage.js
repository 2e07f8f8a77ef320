// What survives a reload. Drafts may hold personal data, so they stay in the tab.
// Only rules, which are work to be kept, outlast it.

import { byId } from "./dom.js";

const PREFIX = "stipule.1.";
const unsaved = new Set();

class Store {
  // Even naming a storage throws where the browser forbids it, so it is looked up on each use.
  constructor(kind) {
    this.kind = kind;
  }

  load(name) {
    try {
      return JSON.parse(window[this.kind].getItem(PREFIX + name));
    } catch {
      return null;
    }
  }

  save(name, value) {
    try {
      window[this.kind].setItem(PREFIX + name, JSON.stringify(value));
      unsaved.delete(this.kind + name);
    } catch {
      unsaved.add(this.kind + name);
    }
    const warning = "This browser can't keep your work: its storage is full or switched off. Copy your work before you leave.";
    const said = unsaved.size ? warning : "";
    if (byId("unsaved").textContent !== said) byId("unsaved").textContent = said;
  }

  clear(spared = []) {
    try {
      const names = Object.keys(window[this.kind]).filter((name) => name.startsWith(PREFIX));
      for (const name of names) if (!spared.includes(name.slice(PREFIX.length))) window[this.kind].removeItem(name);
    } catch {
      // A storage that is switched off holds nothing.
    }
    unsaved.clear();
  }
}

export const inTab = new Store("sessionStorage");
export const inBrowser = new Store("localStorage");

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});
// A page that the Back button wakes from memory may show what has been cleared since.
addEventListener("pageshow", (event) => {
  if (event.persisted && !unsaved.size) location.reload();
});
