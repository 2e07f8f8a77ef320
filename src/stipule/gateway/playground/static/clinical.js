// The view of the clinical gate: a reply and its patient.

import { byId, counted, element, linesOf, sentence } from "./dom.js";
import { ask } from "./gateway.js";
import { offsetsIn } from "./offsets.js";
import { FieldError, jsonIn, numberIn } from "./problems.js";
import { bullets, card, copyButton, diff, finding } from "./results.js";
import { Workbench } from "./workbench.js";

const NUMBERS = { age_years: "Age", weight_kg: "Weight", egfr: "eGFR" };
const LISTS = { conditions: "Conditions", medications: "Medications", allergies: "Allergies" };
const FACTORS = { ...NUMBERS, ...LISTS, pregnant: "Pregnancy" };
const STATUSES = {
  passed: ["Passed", "good", "The gate changes nothing."],
  incomplete: ["Passed, with gaps", "warning", "The gate changes nothing, but it could not check everything."],
  modified: ["Modified", "warning", "The reply goes out with these edits."],
  flagged: ["Flagged", "error", "The reply goes out under a warning."],
  blocked: ["Blocked", "error", "The reply is held back, and the gate gives the warning alone."],
};

function listIn(field) {
  const lines = linesOf(field.value);
  return lines.length ? lines.filter((line) => line.toLowerCase() !== "none") : undefined;
}

function patientInFields() {
  return {
    ...Object.fromEntries(Object.entries(NUMBERS).map(([id, name]) => [id, numberIn(byId(id), name)])),
    ...Object.fromEntries(Object.keys(LISTS).map((id) => [id, listIn(byId(id))])),
    pregnant: { yes: true, no: false }[byId("pregnant").value],
  };
}

/** Put the gateway's refusal at the field that it names. */
function atItsField(error) {
  if (error.status !== 400) return error;
  const [named, part, factor] = error.message.match(/^`(patient|evidence)(?:\.(\w+))?[^`]*`/) ?? [];
  if (part === "evidence") return new FieldError([byId("studies"), sentence(error.message)]);
  if (part && byId("record").value.trim()) return new FieldError([byId("record"), sentence(error.message)]);
  return factor in FACTORS ? new FieldError([byId(factor), `${error.message.replace(named, FACTORS[factor])}.`]) : error;
}

const withFactorNamed = (line) => line.replace(/^\w+(?=:)/, (factor) => FACTORS[factor] ?? factor);

export class ClinicalView extends Workbench {
  constructor({ samples }) {
    super("clinical");
    this.offer({ Examples: samples.clinical });
    if (!this.restore()) this.openWith(samples.clinical[0]);
  }

  readFields() {
    const patient = Object.fromEntries(Object.keys(FACTORS).map((id) => [id, byId(id).value]));
    return { patient, record: byId("record").value, studies: byId("studies").value };
  }

  writeFields({ patient = {}, record = "", studies = "" }) {
    for (const id of Object.keys(FACTORS)) byId(id).value = patient[id] ?? "";
    [byId("record").value, byId("studies").value] = [record, studies];
    this.part("options").open ||= Boolean(record || studies);
  }

  async request(text, signal) {
    byId("patient").disabled = Boolean(byId("record").value.trim());
    const patient = byId("patient").disabled ? jsonIn(byId("record"), "The patient") : patientInFields();
    const evidence = jsonIn(byId("studies"), "The evidence records");
    return ask("v1/scrub", { text, patient, evidence }, signal).catch((error) => {
      throw atItsField(error);
    });
  }

  show({ status, text: scrubbed, modifications, contraindications, unchecked, warnings }, text) {
    if (!text) return this.presentNothing();
    const [verdict, tone, meaning] = STATUSES[status === "passed" && unchecked.length ? "incomplete" : status];
    const at = offsetsIn(text);
    const softened = status === "blocked" ? [] : modifications.filter(({ before }) => before);
    const flags = contraindications.map(({ type, severity, details, recommendation, source }) => finding({
      tone: "error",
      title: type,
      place: `${severity.toLowerCase()} severity`,
      lines: [element("span", details), element("span", recommendation), source && element("span.hint", `Source: ${source}`)],
    }));
    this.present(
      flags.length ? `${verdict}: ${counted(flags.length, "contraindication")}` : verdict,
      tone,
      softened.map(({ start, end }) => ({ from: at(start), to: at(end), tone: "warning" })),
      [
        card("Contraindications", [], flags.length ? element("ul.findings", flags) : element("p.hint", "None was found.")),
        card("What the reader gets", copyButton(this, "Copy text", scrubbed), element("p.hint", meaning), diff(text, modifications)),
        warnings.length > 0 && card("Warnings", [], bullets(warnings)),
        unchecked.length > 0 && card("Not checked", [], bullets(unchecked.map(withFactorNamed))),
      ],
    );
  }
}
