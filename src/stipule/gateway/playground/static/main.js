// Starts the page: its three views under their tabs, and the dialog that clears what is kept.

import { ClinicalView } from "./clinical.js";
import { ContractView } from "./contract.js";
import { button, byId, element, fill, sentence, withCode } from "./dom.js";
import { ask, whenKeyIsGiven } from "./gateway.js";
import { GroundingView } from "./grounding.js";
import { RULES_KEY } from "./rule-editor.js";
import { inBrowser, inTab } from "./storage.js";

const VIEWS = { contract: ContractView, clinical: ClinicalView, grounding: GroundingView };
const NAMES = Object.keys(VIEWS);
const started = {};
let setup;
let current = NAMES.includes(inTab.load("view")) ? inTab.load("view") : NAMES[0];

function showView(name) {
  current = name;
  for (const each of NAMES) {
    byId(each).hidden = each !== name;
    byId(`${each}-tab`).setAttribute("aria-selected", each === name);
    byId(`${each}-tab`).tabIndex = each === name ? 0 : -1;
  }
  started[name] ??= new VIEWS[name](setup);
  started[name].checkSoon();
}

function chooseView(name) {
  inTab.save("view", name);
  showView(name);
  byId(`${name}-tab`).focus();
}

async function start() {
  fill(byId("notice"), []);
  try {
    setup = await ask("playground/setup");
  } catch (error) {
    if (error.status === 401) return;
    fill(byId("notice"), [element("p", withCode(sentence(error.message))), button("button", start, "Try again")]);
    return;
  }
  byId("tabs").hidden = false;
  showView(current);
}

for (const name of NAMES) byId(`${name}-tab`).addEventListener("click", () => chooseView(name));
byId("tabs").addEventListener("keydown", (event) => {
  const at = NAMES.indexOf(current);
  const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % NAMES.length, Home: 0, End: -1 }[event.key];
  if (next === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  chooseView(NAMES.at(next));
});

// Reloading also drops the key, and the editors' own undo.
byId("open-data").addEventListener("click", () => byId("data").showModal());
byId("close-data").addEventListener("click", () => byId("data").close());
byId("clear-tab").addEventListener("click", () => {
  inTab.clear([RULES_KEY]);
  location.reload();
});
byId("clear-all").addEventListener("click", () => {
  for (const store of [inTab, inBrowser]) store.clear();
  location.reload();
});

whenKeyIsGiven(async () => {
  await start();
  if (byId("unlock").hidden) byId(`${current}-tab`).focus();
});
start();
