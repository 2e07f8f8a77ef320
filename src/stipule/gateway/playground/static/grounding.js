// The view of the grounding check: each claim of a reply beside its evidence.

import { button, byId, counted, element, fill, linesOf, sentence, textBox, withAttributes } from "./dom.js";
import { ask } from "./gateway.js";
import { offsetsIn } from "./offsets.js";
import { FieldError, numberIn } from "./problems.js";
import { bullets, card } from "./results.js";
import { Workbench } from "./workbench.js";

const FIELDS = ["query", "threshold", "goals"];
const DECISIONS = {
  APPROVE: ["Approved", "good"],
  REVISE: ["To be revised", "error"],
  RETRY: ["Needs more evidence", "error"],
  FAIL: ["Failed", "error"],
};
const TONES = { supported: "good", unsupported: "warning", contradicted: "error", invented: "error" };
const CHECKS = {
  claims_supported: "The claims have evidence",
  no_hallucinations: "Nothing is made up",
  query_addressed: "The question is answered",
  coherent_format: "The layout is sound",
};

const passages = () => Array.from(byId("passages").querySelectorAll("textarea"), (box) => box.value);

function outcome(passed, title, notes) {
  const mark = element(`span.pill.${passed ? "good" : "error"}`, passed ? "Yes" : "No");
  return element("li", mark, element("span", title, !passed && notes && element("span.hint", notes)));
}

export class GroundingView extends Workbench {
  constructor({ samples }) {
    super("grounding");
    this.offer({ Examples: samples.grounding });
    if (!this.restore()) this.openWith(samples.grounding[0]);
    byId("add-passage").addEventListener("click", () => {
      this.#writePassages([...passages(), ""]);
      byId("passages").lastChild.querySelector("textarea").focus();
      this.edited();
    });
  }

  readFields() {
    return { ...Object.fromEntries(FIELDS.map((id) => [id, byId(id).value])), passages: passages() };
  }

  writeFields(draft) {
    for (const id of FIELDS) byId(id).value = draft[id] ?? "";
    this.part("options").open ||= Boolean(draft.threshold || draft.goals);
    this.#writePassages(draft.passages ?? [""]);
  }

  #writePassages(texts) {
    fill(byId("passages"), texts.map((text, at) => {
      const id = `passage-${at}`;
      const remove = () => {
        this.change({ passages: passages().filter((_, index) => index !== at) }, "The passage is removed.");
        byId("add-passage").focus();
      };
      const label = withAttributes(element("label", `Passage ${at + 1}`), { for: id });
      const remover = withAttributes(button("button.quiet", remove, "Remove"), { "aria-label": `Remove passage ${at + 1}` });
      return element("div.entry", element("div.heading", label, remover), textBox("textarea", text, { id, rows: 2 }));
    }));
  }

  async request(text, signal) {
    const threshold = numberIn(byId("threshold"), "The threshold");
    if (threshold < 0 || threshold > 1) throw new FieldError([byId("threshold"), "The threshold must be from 0 to 1."]);
    const goals = linesOf(byId("goals").value);
    const record = { response: text, evidence: passages(), query: byId("query").value.trim() || null, threshold };
    return ask("playground/ground", { ...record, goals: goals.length ? goals : null }, signal);
  }

  show({ decision, reasoning, checks, goal_validations, revision_hints, claims, threshold }, text) {
    if (!byId("threshold").value.trim()) byId("threshold").placeholder = threshold;
    if (!text) return this.presentNothing();
    const [at, goals] = [offsetsIn(text), linesOf(byId("goals").value)];
    const spans = claims.map((claim) => ({ ...claim, from: at(claim.start), to: at(claim.end), tone: TONES[claim.verdict] }));
    const supported = claims.filter(({ verdict }) => verdict === "supported").length;
    const tally = `Supported: ${supported} of ${counted(claims.length, "claim")}. A claim needs a support of ${threshold}.`;
    const outcomes = [
      checks.map(({ name, passed, notes }) => outcome(passed, CHECKS[name] ?? name, notes)),
      goal_validations.map(({ addressed, notes }, index) => outcome(addressed, `Goal: ${goals[index]}`, notes)),
    ];
    this.present(...DECISIONS[decision], spans, [
      card("Claims", [], element("p.hint", claims.length ? tally : "The reply makes no claim."), element("ul.findings", spans.map((claim) => this.#claim(claim)))),
      card("Verdict", [], element("p.hint", reasoning), element("ul.checks", outcomes)),
      revision_hints && card("What the model would be told", [], bullets(linesOf(revision_hints))),
    ]);
  }

  #claim(claim) {
    const { text, tone, verdict, reason, evidence, support } = claim;
    const bar = element("span");
    bar.style.width = `${support * 100}%`;
    const said = element(
      "span.side",
      element("span.title", element("b", verdict), " ", element("small", element("span.meter", bar), `support ${support.toFixed(2)}`)),
      element("span", text),
      reason && element("span.hint", sentence(reason)),
    );
    const found = element(
      "span.side.evidence",
      element("small", evidence ? `Closest evidence, in passage ${evidence.source + 1}` : "No evidence comes close"),
      evidence && element("span", evidence.text),
    );
    const onChoose = () => this.reveal(claim, sentence(reason ? `${verdict}: ${reason}` : verdict));
    return element("li", button(`button.finding.claim.${tone}`, onChoose, said, found));
  }
}
