// The fields for an agent's contract: given values and tool calls.

import { button, byId, element, fill, linesOf, refill, textBox, withAttributes } from "./dom.js";

const FORMS = { list: "One value to a line", text: "One whole text", none: "Empty on purpose" };
// The gateway fills `system` with the request's system prompt, or with an empty text.
const SYSTEM = "system";

/** Keeps what was typed for a name, even while the rules don't declare that name. */
export class GivenFields {
  #typed = new Map();
  #declared = [];
  #boxes = new Map();
  #writes = 0;

  read() {
    return Object.fromEntries([...this.#typed].map(([name, typed]) => [name, { ...typed }]));
  }

  write(typed = {}) {
    this.#typed = new Map(Object.entries(structuredClone(typed)));
    this.#writes += 1;
    this.declare(this.#declared);
  }

  /** Give the fields for an example. As in `stipule test`, a name that it leaves out is empty. */
  forExample(values = {}) {
    const filled = Object.entries(values).map(([name, list]) => {
      const isWhole = list.length === 1 && (name === SYSTEM || list[0].includes("\n"));
      return [name, { form: isWhole ? "text" : "list", text: list.join("\n") }];
    });
    const empty = this.#declared.map(({ name }) => [name, { form: "none", text: "" }]);
    return Object.fromEntries([...empty, ...filled]);
  }

  /** A blank field is left out, so that a rule which needs it gives no verdict. */
  values() {
    const filled = [...this.#typed].filter(([, { form, text }]) => form === "none" || text.trim());
    const value = ({ form, text }) => ({ list: linesOf(text), text, none: [] })[form];
    return Object.fromEntries([[SYSTEM, ""], ...filled.map(([name, typed]) => [name, value(typed)])]);
  }

  box(name) {
    return this.#boxes.get(name);
  }

  declare(givens) {
    this.#declared = givens;
    byId("given-panel").hidden = !givens.length;
    refill(byId("givens"), [givens, this.#writes], () => givens.map((given, at) => this.#field(given, `given-${at}`)));
  }

  #field({ name, is_operators }, id) {
    if (is_operators) return element("p.hint", element("code", name), " is set by the gateway, and is not shown.");
    const usualForm = name === SYSTEM ? "text" : "list";
    const typed = this.#typed.get(name) ?? { form: usualForm, text: "" };
    const box = textBox("textarea", typed.text, { id, rows: 2 });
    const form = element("select", Object.entries(FORMS).map(([value, label]) => new Option(label, value)));
    withAttributes(form, { "aria-label": `How ${name} is given` }).value = typed.form;
    const field = element("div.entry", element("div.heading", withAttributes(element("label", element("code", name)), { for: id }), form), box);
    field.addEventListener("input", ({ target }) => {
      if (target === box && form.value === "none") form.value = usualForm;
      this.#typed.set(name, { form: form.value, text: box.value });
    });
    this.#boxes.set(name, box);
    return field;
  }
}

function jsonProblem(text) {
  try {
    JSON.parse(text);
    return "";
  } catch (error) {
    return `This is not JSON: ${error.message}. It is checked as a model's broken call would be.`;
  }
}

export class CallFields {
  #rows = [];
  #tools = [];

  constructor(workbench) {
    this.workbench = workbench;
    byId("add-call").addEventListener("click", () => {
      this.write([...this.read(), { name: this.#tools[0] ?? "", arguments: "{}" }]);
      this.#rows.at(-1).name.focus();
      workbench.edited();
    });
  }

  read() {
    return this.#rows.map((row) => ({ name: row.name.value.trim(), arguments: row.arguments.value }));
  }

  write(calls = []) {
    this.#rows = calls.map((call, at) => this.#row(call, at));
    fill(byId("calls"), this.#rows.map((row) => row.entry));
  }

  suggest(tools) {
    this.#tools = tools;
    refill(byId("tool-names"), tools, () => tools.map((name) => new Option(name)));
  }

  unnamed() {
    return this.#rows.map((row) => row.name).filter((name) => !name.value.trim());
  }

  unmark() {
    for (const { entry } of this.#rows) entry.classList.remove("chosen");
  }

  /** Mark the calls that a finding's path may speak of. A path names a tool, and not which call. */
  reveal(path) {
    const isIn = (name) => path === name || path.startsWith(`${name}.`) || path.startsWith(`${name}[`);
    const named = this.#rows.filter((row) => isIn(row.name.value.trim()));
    const rows = named.length ? named : this.#rows;
    for (const { entry } of rows) entry.classList.add("chosen");
    rows[0]?.entry.scrollIntoView({ block: "nearest" });
  }

  #row(call, at) {
    const title = `Call ${at + 1}`;
    const name = textBox("input.code", call.name, { list: "tool-names", "aria-label": `${title}: tool`, placeholder: "tool" });
    const problem = withAttributes(element("p.problem", jsonProblem(call.arguments)), { id: `call-problem-${at}` });
    const attributes = { rows: 2, "aria-label": `${title}: arguments as JSON`, "aria-describedby": problem.id };
    const box = textBox("textarea.code", call.arguments, attributes);
    box.addEventListener("input", () => fill(problem, [jsonProblem(box.value)]));
    const remove = () => {
      this.workbench.change({ calls: this.read().filter((_, index) => index !== at) }, "The call is removed.");
      byId("add-call").focus();
    };
    const remover = withAttributes(button("button.quiet", remove, "Remove"), { "aria-label": `Remove call ${at + 1}` });
    return { name, arguments: box, entry: element("div.entry", element("div.heading.fields", name, remover), box, problem) };
  }
}
