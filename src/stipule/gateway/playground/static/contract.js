// The view of a mode's contract: the gateway's own rules, or those that the user writes.

import { CallFields, GivenFields } from "./agent-fields.js";
import { button, byId, counted, element, refill, sentence, withCode } from "./dom.js";
import { ask } from "./gateway.js";
import { offsetsIn } from "./offsets.js";
import { FieldError } from "./problems.js";
import { card, copyButton, diff, finding } from "./results.js";
import { RuleEditor } from "./rule-editor.js";
import { inTab } from "./storage.js";
import { Workbench } from "./workbench.js";

const PAUSE_MS = { served: 60, own: 300 };
const BLANK = /^[\s\p{Cc}\p{Cf}]*$/u;
const NO_MODE = { doc: "", tools: [], givens: [], rules: [] };
const TITLES = { assistant: "Reply", user: "User's message", tool: "Tool's result" };

/** Count the findings of one severity, with those that a long list leaves out. */
function countOf({ findings, omitted }, severity) {
  const codes = findings.filter((found) => found.severity === severity).map(({ code }) => code);
  return Object.entries(omitted).reduce((sum, [code, count]) => sum + (codes.includes(code) ? count : 0), codes.length);
}

export class ContractView extends Workbench {
  givens = new GivenFields();
  calls = new CallFields(this);

  constructor(setup) {
    super("contract");
    this.setup = setup;
    const firstMode = setup.mode ?? Object.keys(setup.samples.modes).find((name) => setup.modes.includes(name));
    // Each set of rules has its own chosen mode. `opened` names the example that the page chose itself.
    this.choice = { isOwn: false, served: firstMode, own: null, opened: null, ...inTab.load("choice") };
    this.choice.isOwn &&= setup.editable;
    this.isFirstVisit = !this.restore();
    Object.assign(byId("own-rules"), { checked: this.choice.isOwn, disabled: !setup.editable });
    byId("editing-off").hidden = setup.editable;
    byId("mode").addEventListener("change", ({ target }) => this.#choose({ [this.#source]: target.value }));
    byId("own-rules").addEventListener("change", ({ target }) => {
      // Rules that don't compile describe no mode, so the last one's description must go now.
      this.#describe(NO_MODE);
      this.offer({});
      this.#choose({ isOwn: target.checked });
    });
    this.#showSource();
  }

  get #source() {
    return this.choice.isOwn ? "own" : "served";
  }

  get #isReply() {
    return byId("role").value === "assistant";
  }

  #choose(change) {
    Object.assign(this.choice, change);
    inTab.save("choice", this.choice);
    this.#showSource();
    this.checkSoon();
  }

  #showSource() {
    this.pauseMs = PAUSE_MS[this.#source];
    byId("rules-panel").hidden = !this.choice.isOwn;
    // The other set's modes must not stay on offer until the answer comes.
    const chosen = this.choice[this.#source];
    this.#showModes(this.choice.isOwn ? (this.ownModes ?? [chosen].filter(Boolean)) : this.setup.modes, chosen);
  }

  #showModes(names, chosen) {
    refill(byId("mode"), names, () => names.map((name) => new Option(name, name)));
    byId("mode").value = names.includes(chosen) ? chosen : names[0];
  }

  readFields() {
    const [role, phase, finishReason] = ["role", "phase", "finish-reason"].map((id) => byId(id).value);
    return { role, phase, finishReason, given: this.givens.read(), calls: this.calls.read() };
  }

  writeFields({ role = "assistant", phase = "", finishReason = "", given, calls }) {
    [byId("role").value, byId("phase").value, byId("finish-reason").value] = [role, phase, finishReason];
    this.part("options").open ||= Boolean(phase || finishReason);
    this.givens.write(given);
    this.calls.write(calls);
  }

  draftOf({ text, role, given, tool_calls, finish_reason }) {
    const fields = { given: this.givens.forExample(given), calls: tool_calls, finishReason: finish_reason ?? "" };
    return { text, role, phase: byId("phase").value, ...fields };
  }

  async request(text, signal) {
    if (this.choice.isOwn && !this.rules) {
      const vocabulary = await ask("playground/vocabulary", null, signal);
      this.rules ??= new RuleEditor(this.setup.starter_rules, vocabulary, () => this.checkSoon());
    }
    const unnamed = this.#isReply ? this.calls.unnamed() : [];
    if (unnamed.length) throw new FieldError(...unnamed.map((field) => [field, "A call needs the name of its tool."]));
    const { role, phase, finishReason, calls } = this.readFields();
    const record = {
      text,
      role,
      mode: this.choice[this.#source],
      given: this.givens.values(),
      tool_calls: this.#isReply && calls.length ? calls : null,
      phase: Number(phase) || null,
      finish_reason: finishReason.trim() || null,
    };
    if (!this.choice.isOwn) return ask("playground/reply", record, signal);
    return ask("playground/rules", { ...record, source: this.rules.source }, signal);
  }

  show({ diagnostics, modes, mode, missing, result, fix }, text) {
    if (this.choice.isOwn) this.rules.showDiagnostics(diagnostics ?? []);
    if (diagnostics) {
      const said = `The rules have ${counted(diagnostics.length, "mistake")}, so nothing was checked. See the list under the rules.`;
      return this.present("Not checked", "warning", [], [element("p.card.hint", said)]);
    }
    if (this.choice.isOwn) this.ownModes = modes;
    else this.setup.modes = modes;
    this.#showModes(modes, mode.name);
    this.#describe(mode);
    if (this.#offerExamples(mode)) return;
    if (!text && !(this.#isReply && this.calls.read().length)) return this.presentNothing();
    if (missing) {
      throw new FieldError(...missing.map((name) => [this.givens.box(name), `The rules need a value for \`${name}\`.`]));
    }
    this.#showResult(mode, result, fix, text);
  }

  #describe({ doc, tools, reads_calls, has_input, givens, rules }) {
    byId("mode-doc").textContent = doc && `This mode tells the model: “${doc}”`;
    this.part("label").textContent = TITLES[byId("role").value];
    const inputNote = has_input ? "Only the mode's rules for input apply." : "This mode has no rules for input, so any input passes.";
    const hasNoAgent = this.setup.editable && !this.choice.isOwn && !(reads_calls || has_input || givens.length);
    const agentNote = hasNoAgent ? "To try given values, tool calls and rules for input, tick “Write my own rules”." : "";
    byId("role-note").textContent = this.#isReply ? agentNote : inputNote;
    byId("calls-panel").hidden = !(this.#isReply && (reads_calls || this.calls.read().length));
    this.calls.suggest(tools);
    this.givens.declare(givens);
    byId("rule-count").textContent = `What is checked: ${counted(rules.length, "rule")}`;
    refill(byId("rule-list"), rules, () => rules.map(({ code, severity, is_repair, doc }) => [
      element("dt", element("code", code), " ", element("small", is_repair ? "repair" : severity)),
      element("dd", withCode(doc)),
    ]));
  }

  /** An example that the page chose itself follows the mode. Tell whether one was loaded. */
  #offerExamples({ name, examples }) {
    const byMode = this.setup.samples[this.choice.isOwn ? "own" : "modes"];
    const samples = Object.hasOwn(byMode, name) ? byMode[name] : [];
    this.offer({ "Whole examples": samples, "Break one rule": examples });
    const [first] = [...samples, ...examples];
    const [place, { opened }] = [`${this.#source} ${name}`, this.choice];
    const follows = this.isFirstVisit || (opened && opened.title === this.example && opened.place !== place);
    this.isFirstVisit = false;
    if (!follows || !first) return false;
    this.#choose({ opened: { place, title: first.title } });
    this.openWith(first);
    return true;
  }

  edited() {
    this.isFirstVisit = false;
    super.edited();
  }

  loadExample(example) {
    this.#choose({ opened: null });
    super.loadExample(example);
  }

  #showResult(mode, result, fix, text) {
    this.calls.unmark();
    const [at, rules] = [offsetsIn(text), new Map(mode.rules.map((rule) => [rule.code, rule]))];
    const findings = result.findings.map((found) => {
      const [from, to, rule] = [at(found.start), at(found.end), rules.get(found.code)];
      const isInCall = Boolean(found.path) && from === text.length && this.calls.read().length > 0;
      // A mark over the whole text would point at nothing, and hide all the others.
      const isWhole = rule?.judges_whole && BLANK.test(text.slice(0, from) + text.slice(to));
      return { ...found, from, to, tone: found.severity, doc: rule?.doc.split("\n\n")[0], isInCall, isWhole };
    });
    findings.sort((a, b) => a.from - b.from);
    const [errors, warnings] = ["error", "warning"].map((tone) => findings.filter((found) => found.tone === tone));
    const [errorCount, warningCount] = [countOf(result, "error"), countOf(result, "warning")];
    const verdict = [result.valid ? "Valid" : counted(errorCount, "error"), warningCount && counted(warningCount, "warning")];
    const omitted = errorCount + warningCount - findings.length;
    const list = card(
      "Findings",
      [],
      findings.length ? element("ul.findings", [...errors, ...warnings].map((found) => this.#finding(found))) : element("p.hint", "No rule is broken."),
      omitted > 0 && element("p.hint", `The list leaves out ${counted(omitted, "more finding")}.`),
    );
    const marked = findings.filter(({ isInCall, isWhole }) => !isInCall && !isWhole);
    this.present(verdict.filter(Boolean).join(", "), result.valid ? "good" : "error", marked, [list, this.#fixCard(fix, text)]);
  }

  #finding(found) {
    const { code, tone, message, doc, path, line, isInCall, isWhole } = found;
    const onChoose = () => {
      this.calls.unmark();
      if (isInCall) this.calls.reveal(path);
      else this.reveal(found, `${code}: ${message}`);
    };
    const place = `${tone}, ${path ?? (isWhole ? "whole text" : `line ${line}`)}`;
    const why = doc && doc !== sentence(message) && element("span.hint", withCode(doc));
    return finding({ tone, title: code, place, lines: [element("span", message), why], onChoose });
  }

  #fixCard({ text: fixedText, edits, result, tool_calls }, text) {
    const calls = this.calls.read();
    const mended = (tool_calls ?? []).flatMap((call, at) => call.arguments === calls[at].arguments ? [] : [
      element("div.diff.code", `${call.name} `, element("del", calls[at].arguments), " ", element("ins", call.arguments)),
    ]);
    const count = edits.length + mended.length;
    const apply = () => {
      if (this.isStale) return;
      this.change({ text: fixedText, calls: tool_calls ?? calls }, "The fix is applied.");
      this.part("undo").focus();
    };
    const done = count ? `After ${counted(count, "edit")}` : "With no safe edit to make";
    const next = this.#isReply ? "the model would be asked again" : "the request would be refused";
    const left = result.valid ? "the text is valid" : `${next}, for ${counted(countOf(result, "error"), "error")}`;
    return card(
      "Fix",
      [fixedText && copyButton(this, edits.length ? "Copy fixed text" : "Copy text", fixedText), count > 0 && button("button.primary", apply, "Apply")],
      element("p.hint", !count && result.valid ? "Nothing to fix." : `${done}, ${left}.`),
      edits.length > 0 && diff(text, edits),
      mended,
    );
  }
}
