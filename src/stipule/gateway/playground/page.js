// Text from a reply, a rule or the server only ever becomes a text node.
// The server counts code points, so every offset indexes `Array.from(text)`.

const byId = (id) => document.getElementById(id);
const [reply, rules, mode, example, ownRules] = ["reply", "rules", "mode", "example", "own-rules"].map(byId);
const PAUSE_MS = { served: 60, own: 300 };

let examples = {};
let fixedText = "";
let timer;
let underWay = new AbortController();

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) node.append(child);
  return node;
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

async function ask(path, record, signal) {
  const key = byId("key").value.trim();
  const response = await fetch(`playground/${path}`, {
    method: record ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: record && JSON.stringify(record),
    signal,
  });
  const answer = await response.json();
  byId("unlock").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(key ? "That is not the gateway's key." : "");
  if (!response.ok) throw new Error(answer.error.message);
  byId("notice").hidden = true;
  return answer;
}

function showFailure(error) {
  if (error.name === "AbortError") return;
  byId("notice").textContent = error instanceof TypeError ? "The gateway does not answer." : error.message;
  byId("notice").hidden = !byId("notice").textContent;
  showNothing("Not checked", "warning");
}

// Where spans overlap, the narrowest shows. One over the whole text would hide all the others.
function mark(editor, spans) {
  const letters = Array.from(editor.value);
  const marked = spans.filter((span) => spans.length === 1 || span.end - span.start < editor.value.trim().length);
  const cuts = [...new Set([0, letters.length, ...marked.flatMap((span) => [span.start, span.end])])];
  cuts.sort((a, b) => a - b);
  marked.sort((a, b) => a.end - a.start - (b.end - b.start) || a.severity.localeCompare(b.severity));
  const pieces = cuts.flatMap((start, at) => {
    const text = letters.slice(start, cuts[at + 1]).join("");
    const point = marked.find((span) => span.start === start && span.end === start);
    const over = marked.find((span) => span.start <= start && start < span.end);
    const piece = over && text ? element("mark", over.severity, text) : text;
    return point ? [element("mark", point.severity), piece] : [piece];
  });
  fill(byId(`${editor.id}-marks`), pieces);
}

function select(editor, { start, end }) {
  const letters = Array.from(editor.value);
  editor.focus();
  editor.setSelectionRange(...[start, end].map((at) => letters.slice(0, at).join("").length));
}

function problem(editor, span, title, place, ...lines) {
  const texts = lines.filter(Boolean).map((line) => element("span", "", line));
  const button = element("button", span.severity, element("small", "", place), element("b", "", title), ...texts);
  button.addEventListener("click", () => select(editor, span));
  return element("li", "", button);
}

function showVerdict(text, tone) {
  byId("verdict").textContent = text;
  byId("verdict").className = tone;
}

function showNothing(verdict, tone) {
  showVerdict(verdict, tone);
  mark(reply, []);
  for (const id of ["findings", "findings-note", "fix-note"]) byId(id).replaceChildren();
  byId("diff").hidden = byId("apply").hidden = true;
}

function showFindings({ valid, findings, omitted }) {
  const errors = findings.filter((finding) => finding.severity === "error");
  const warnings = findings.filter((finding) => finding.severity !== "error");
  const verdict = [valid ? "Valid" : counted(errors.length, "error")];
  if (warnings.length) verdict.push(counted(warnings.length, "warning"));
  showVerdict(verdict.join(", "), valid ? "good" : "error");
  mark(reply, findings);
  fill(byId("findings"), [...errors, ...warnings].map((found) => {
    const place = `${found.severity}, ${found.path ?? `line ${found.line}`}`;
    return problem(reply, found, found.code, place, found.message);
  }));
  const more = Object.values(omitted).reduce((sum, count) => sum + count, 0);
  byId("findings-note").textContent = more ? `And ${more} more.` : findings.length ? "" : "None.";
}

function changed(tag, text, code) {
  const pieces = text.split("\n").flatMap((line, at) => (at ? [element("span", "break", "\n"), line] : [line]));
  return text ? Object.assign(element(tag, "", ...pieces), { title: code }) : "";
}

function showFix({ text, edits, result }) {
  const letters = Array.from(reply.value);
  const between = (start, end) => letters.slice(start, end).join("");
  const pieces = edits.flatMap((edit, at) => [
    between(edits[at - 1]?.end ?? 0, edit.start),
    changed("del", edit.before, edit.code),
    changed("ins", edit.after, edit.code),
  ]);
  fill(byId("diff"), edits.length ? [...pieces, between(edits.at(-1).end)] : []);
  fixedText = text;
  byId("diff").hidden = byId("apply").hidden = !edits.length;
  const done = edits.length ? `After ${counted(edits.length, "edit")}` : "With no safe edit to make";
  const left = result.valid ? "the reply is valid" : `the model would be asked again, for ${counted(result.errors.length, "error")}`;
  byId("fix-note").textContent = !edits.length && result.valid ? "Nothing to fix." : `${done}, ${left}.`;
}

function showDiagnostics(diagnostics) {
  const lengths = rules.value.split("\n").map((line) => Array.from(line).length);
  const spans = diagnostics.map(({ file, line, column, width }) => {
    if (!line || file.startsWith("builtin:")) return { start: 0, end: 0, severity: "error" };
    const start = lengths.slice(0, line - 1).reduce((sum, length) => sum + length + 1, column - 1);
    return { start, end: start + Math.min(width, lengths[line - 1] - column + 1), severity: "error" };
  });
  mark(rules, spans);
  fill(byId("diagnostics"), diagnostics.map(({ line, column, message, hint }, at) => {
    const title = line ? `Line ${line}, column ${column}` : "Rules";
    return problem(rules, spans[at], title, "", message, hint && `Hint: ${hint}`);
  }));
}

function showModes(names, chosen) {
  if (names.join("\n") !== Array.from(mode.options, (option) => option.value).join("\n")) {
    fill(mode, names.map((name) => new Option(name, name)));
  }
  mode.value = chosen;
}

function showExamples() {
  const offered = (!ownRules.checked && examples[mode.value]) || [];
  fill(example, [new Option("Break a rule…", ""), ...offered.map(({ code, text }) => new Option(code, text))]);
  example.disabled = !offered.length;
}

async function check() {
  const record = { text: reply.value, mode: mode.value };
  const answer = await (ownRules.checked
    ? ask("rules", { ...record, source: rules.value }, underWay.signal)
    : ask("reply", record, underWay.signal));
  showDiagnostics(answer.diagnostics ?? []);
  if (answer.diagnostics) return showNothing("The rules don't compile", "error");
  showModes(answer.modes, answer.result.mode);
  if (!reply.value) return showNothing("", "");
  showFindings(answer.result);
  showFix(answer.fix);
}

// The last answer speaks of another text from now on, so it must be neither shown nor applied.
function checkSoon() {
  underWay.abort();
  underWay = new AbortController();
  byId("apply").hidden = true;
  clearTimeout(timer);
  timer = setTimeout(() => check().catch(showFailure), PAUSE_MS[ownRules.checked ? "own" : "served"]);
}

function setReply(text) {
  reply.value = text;
  mark(reply, []);
  checkSoon();
}

async function start() {
  const setup = await ask("setup");
  examples = setup.examples;
  ownRules.disabled = !setup.editable;
  ownRules.parentElement.title = setup.editable ? "" : "Start the gateway with --edit-rules";
  showModes(Object.keys(examples), setup.mode ?? Object.keys(examples)[0]);
  showExamples();
  checkSoon();
}

for (const editor of [reply, rules]) {
  mark(editor, []);
  editor.addEventListener("input", () => {
    mark(editor, []);
    checkSoon();
  });
}
mode.addEventListener("change", () => {
  showExamples();
  checkSoon();
});
example.addEventListener("change", () => example.value && setReply(example.value));
ownRules.addEventListener("change", () => {
  byId("rules-panel").hidden = !ownRules.checked;
  showExamples();
  if (ownRules.checked) checkSoon();
  else start().catch(showFailure);
});
byId("apply").addEventListener("click", () => setReply(fixedText));
byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  start().catch(showFailure);
});
start().catch(showFailure);
