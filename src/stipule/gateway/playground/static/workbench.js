// What the three views share: a draft that is kept, checked as it changes, and never overwritten
// without a way back. A view's elements have ids that start with its name.

import { button, byId, element, fill, refill, sentence, withAttributes, withCode } from "./dom.js";
import { GatewayError } from "./gateway.js";
import { FieldError, clearProblems, showProblem } from "./problems.js";
import { inTab } from "./storage.js";
import { TextEditor } from "./text-editor.js";

const MOST_UNDONE = 20;

/**
 * A view gives `readFields()` and `writeFields(draft)` for all of its draft but the text,
 * `request(text, signal)` for the gateway's answer, and `show(answer, text)`.
 */
export class Workbench {
  pauseMs = 120;
  #underWay = new AbortController();
  #timer;
  #examples = [];

  constructor(name) {
    this.name = name;
    this.editor = new TextEditor(`${name}-text`, {
      label: `${name}-label`,
      hint: "Paste a model's reply, or choose an example.",
      onEdit: () => this.edited(),
    });
    this.part("inputs").addEventListener("input", ({ target }) => {
      if (!target.closest(".editor")) this.edited();
    });
    this.part("example").addEventListener("change", ({ target }) => {
      this.loadExample(this.#examples.find(({ title }) => title === target.value));
    });
    this.part("undo").addEventListener("click", () => this.#step(this.past, this.future, "Undone."));
    this.part("redo").addEventListener("click", () => this.#step(this.future, this.past, "Redone."));
  }

  part(name) {
    return byId(`${this.name}-${name}`);
  }

  /** Take up where this tab left off. Tell whether there was a draft. */
  restore() {
    const kept = inTab.load(this.name);
    ({ past: this.past = [], future: this.future = [] } = inTab.load(`${this.name}.history`) ?? {});
    this.#write(kept ?? { text: "" });
    this.#showHistory();
    return kept !== null;
  }

  /** `example` has the title of the example that the draft still is. */
  get draft() {
    return { ...this.readFields(), text: this.editor.text, example: this.example };
  }

  #write(draft) {
    this.editor.text = draft.text;
    this.writeFields(draft);
    this.#setExample(draft.example);
  }

  edited() {
    this.#setExample("");
    this.note("");
    this.#keep();
  }

  #keep() {
    inTab.save(this.name, this.draft);
    this.checkSoon();
  }

  note(...pieces) {
    fill(this.part("note"), pieces);
  }

  /** Offer examples, in groups by their labels. */
  offer(groups) {
    const filled = Object.entries(groups).filter(([, examples]) => examples.length);
    this.#examples = filled.flatMap(([, examples]) => examples);
    refill(this.part("example"), filled, () => [
      withAttributes(new Option(filled.length ? "Choose an example…" : "No examples", ""), { disabled: "" }),
      filled.map(([label, examples]) => {
        return withAttributes(element("optgroup", examples.map(({ title }) => new Option(title, title))), { label });
      }),
    ]);
    this.#setExample(this.example);
  }

  #setExample(title = "") {
    this.example = title;
    this.part("example").value = this.#examples.some((each) => each.title === title) ? title : "";
  }

  /** A view whose examples are not drafts as they stand overrides this. */
  draftOf(example) {
    return example;
  }

  loadExample(example) {
    const draft = { ...this.draftOf(example), example: example.title };
    // Arrow keys pass through many examples. One Undo goes back to what stood before them all.
    if (this.example && this.past.length) this.#write(draft);
    else this.#replace(draft);
    this.note("The example is loaded. Undo brings back what was here.");
    this.#keep();
  }

  /** Show an example where there is no work to lose. */
  openWith(example) {
    this.#write({ ...this.draftOf(example), example: example.title });
    this.#keep();
  }

  /** Change parts of the draft on the user's behalf, and say so. */
  change(parts, said) {
    this.#replace({ ...this.draft, ...parts, example: "" });
    this.note(`${said} Undo takes that back.`);
    this.#keep();
  }

  #replace(draft) {
    this.past = [...this.past, this.draft].slice(-MOST_UNDONE);
    this.#write(draft);
    this.#keepHistory();
  }

  // Each step keeps the draft that it leaves, so words typed since are not lost either.
  #step(from, to, said) {
    if (!from.length) return;
    to.push(this.draft);
    this.#write(from.pop());
    this.note(said);
    this.#keepHistory();
    this.#keep();
  }

  #keepHistory() {
    inTab.save(`${this.name}.history`, { past: this.past, future: this.future });
    this.#showHistory();
  }

  // A button with `disabled` would drop the keyboard's focus after the last step.
  #showHistory() {
    this.part("undo").setAttribute("aria-disabled", !this.past.length);
    this.part("redo").setAttribute("aria-disabled", !this.future.length);
  }

  /** Whether the results speak of an earlier draft, and so must be neither applied nor copied. */
  get isStale() {
    return this.part("results").getAttribute("aria-busy") === "true";
  }

  checkSoon() {
    this.#underWay.abort();
    const { signal } = (this.#underWay = new AbortController());
    this.part("results").setAttribute("aria-busy", true);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(signal), this.pauseMs);
  }

  async #check(signal) {
    const { text } = this.editor;
    try {
      const answer = await this.request(text, signal);
      if (signal.aborted) return;
      this.#clearFailure();
      this.show(answer, text);
    } catch (error) {
      if (signal.aborted) return;
      this.#clearFailure();
      this.#showFailure(error);
    } finally {
      if (!signal.aborted) this.part("results").setAttribute("aria-busy", false);
    }
  }

  #clearFailure() {
    clearProblems(this.part("inputs"));
    fill(this.part("failure"), []);
  }

  #showFailure(error) {
    const isOurs = error instanceof FieldError || error instanceof GatewayError;
    for (const [field, message] of error.problems ?? []) showProblem(field, message);
    const mayPass = error.status === 0 || error.status >= 500;
    const retry = mayPass && button("button", () => this.checkSoon(), "Try again");
    fill(this.part("failure"), [element("p", withCode(sentence(error.message))), retry]);
    this.present("Not checked", "warning", [], []);
    if (!isOurs) reportError(error);
  }

  present(verdict, tone, spans, cards) {
    Object.assign(this.part("verdict"), { textContent: verdict, className: `pill ${tone}` });
    this.editor.mark(spans);
    fill(this.part("results"), cards);
  }

  presentNothing() {
    this.present("", "", [], [element("p.card.hint", "There is nothing to check yet. Paste a reply, or choose an example.")]);
  }

  /** Show a span, and repeat what is said of it, since on a phone the list is then out of sight. */
  reveal(span, said) {
    this.note(said);
    this.editor.reveal(span);
  }
}
