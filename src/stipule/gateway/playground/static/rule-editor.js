// The editor for the user's own rules, with the compiler's errors in place.

import { byId, element, fill, withCode } from "./dom.js";
import { offsetsIn } from "./offsets.js";
import { finding } from "./results.js";
import { stipLanguage } from "./stip-language.js";
import { inBrowser, inTab } from "./storage.js";
import { TextEditor } from "./text-editor.js";
import {
  EditorView, autocompletion, bracketMatching, classHighlighter, highlightActiveLineGutter, indentOnInput,
  lineNumbers, lintGutter, setDiagnostics, syntaxHighlighting,
} from "./vendor/codemirror.js";

export const RULES_KEY = "rules";
const MOST_EARLIER = 10;
const USUAL_FILE = "rules.stip";

export class RuleEditor {
  constructor(starter, vocabulary, onChange) {
    // This tab's copy comes first, so that two tabs don't overwrite each other's rules.
    const kept = inTab.load(RULES_KEY) ?? inBrowser.load(RULES_KEY) ?? {};
    ({ file: this.file = USUAL_FILE, earlier: this.earlier = [] } = kept);
    Object.assign(this, { starter, onChange });
    this.editor = new TextEditor("rules", {
      text: kept.source ?? starter,
      label: "rules-label",
      hint: "mode my-mode { … }",
      onEdit: () => this.#keep(),
      extensions: [
        lineNumbers(),
        lintGutter(),
        highlightActiveLineGutter(),
        bracketMatching(),
        indentOnInput(),
        autocompletion({ icons: false, interactionDelay: 0, maxRenderedOptions: 10 }),
        stipLanguage(vocabulary),
        syntaxHighlighting(classHighlighter),
        EditorView.contentAttributes.of({ "aria-describedby": "rules-help" }),
      ],
    });
    byId("restore-rules").hidden = !this.earlier.length;
    byId("download-rules").addEventListener("click", () => this.#download());
    byId("reset-rules").addEventListener("click", () => this.#replace({ source: starter, file: USUAL_FILE }));
    byId("restore-rules").addEventListener("click", () => {
      this.#bringBack();
      if (!this.earlier.length) this.editor.view.focus();
    });
    byId("open-rules").addEventListener("click", () => byId("rules-file").click());
    byId("rules-file").addEventListener("change", ({ target }) => this.#open(target));
  }

  get source() {
    return this.editor.text;
  }

  #keep() {
    const kept = { source: this.source, file: this.file, earlier: this.earlier };
    for (const store of [inTab, inBrowser]) store.save(RULES_KEY, kept);
    byId("restore-rules").hidden = !this.earlier.length;
    fill(byId("rules-problem"), []);
    this.onChange();
  }

  /** The rules in the editor, as a list, unless they are only the starter's. */
  get #worthKeeping() {
    return this.source === this.starter ? [] : [{ source: this.source, file: this.file }];
  }

  #replace(rules) {
    this.earlier = [...this.#worthKeeping, ...this.earlier].slice(0, MOST_EARLIER);
    this.#write(rules);
  }

  /** The present rules go to the back of the queue, so that pressing on reaches them all. */
  #bringBack() {
    const [latest, ...others] = this.earlier;
    this.earlier = [...others, ...this.#worthKeeping];
    this.#write(latest);
  }

  #write({ source, file }) {
    this.file = file;
    this.editor.text = source;
    this.#keep();
  }

  async #open(input) {
    const [file] = input.files;
    if (!file) return;
    try {
      const source = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
      this.#replace({ source, file: file.name });
    } catch {
      fill(byId("rules-problem"), [`${file.name} can't be read as text in UTF-8. Your rules are as they were.`]);
    }
    input.value = "";
  }

  #download() {
    // As plain text, some browsers would add ".txt" to the name.
    const href = URL.createObjectURL(new Blob([this.source], { type: "application/octet-stream" }));
    Object.assign(element("a"), { href, download: this.file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** A mistake in a built-in file, or in the rules as a whole, has no place in this text. */
  #placeOf({ file, line, column, width }) {
    const { doc } = this.editor.view.state;
    if (!line || line > doc.lines || file.startsWith("builtin:")) return null;
    const { from, text } = doc.line(line);
    const at = offsetsIn(text);
    return { from: from + at(column - 1), to: from + at(column - 1 + width) };
  }

  #goTo({ from }) {
    const { view } = this.editor;
    const anchor = Math.min(from, view.state.doc.length);
    view.focus();
    view.dom.scrollIntoView({ block: "nearest" });
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { yMargin: 60 }) });
  }

  showDiagnostics(diagnostics) {
    const { view } = this.editor;
    const placed = diagnostics.map((found) => ({ ...found, place: this.#placeOf(found) }));
    const marks = placed.filter(({ place }) => place).map(({ place, message, hint }) => {
      return { ...place, severity: "error", message: hint ? `${message}: ${hint}` : message };
    });
    view.dispatch(setDiagnostics(view.state, marks));
    fill(byId("diagnostics"), placed.map(({ file, line, column, message, hint, place }) => finding({
      tone: "error",
      title: place ? `Line ${line}, column ${column}` : line ? `${file}, line ${line}` : "Rules",
      lines: [element("span", withCode(message)), hint && element("span.hint", "Hint: ", withCode(hint))],
      onChoose: place && (() => this.#goTo(place)),
    })));
  }
}
