// Faults in what was typed, said at the field that has them.

import { element, withAttributes, withCode } from "./dom.js";

let problemsShown = 0;

/** Stops a check. Each problem is a field and what is wrong with it. */
export class FieldError extends Error {
  constructor(...problems) {
    super(problems.map(([, message]) => message).join(" "));
    this.problems = problems;
  }
}

export function showProblem(field, message) {
  const id = `problem-${++problemsShown}`;
  // A label's text names its field, so the problem goes after the label.
  const place = field.closest(".fields") ?? field.closest("label") ?? field;
  place.after(withAttributes(element("p.problem.at-field", withCode(message)), { id }));
  withAttributes(field, { "aria-invalid": true, "aria-describedby": id });
  field.closest("details")?.setAttribute("open", "");
}

export function clearProblems(panel) {
  for (const problem of panel.querySelectorAll(".at-field")) problem.remove();
  for (const field of panel.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

/** Give a field's number, or undefined if it is blank. */
export function numberIn(field, name) {
  const typed = field.value.trim();
  if (!typed) return undefined;
  if (!/^-?(\d{1,15}\.?\d*|\.\d+)$/.test(typed)) {
    throw new FieldError([field, `${name} must be a number, with a point before any decimals.`]);
  }
  return Number(typed);
}

/** Give a field's JSON, or undefined if it is blank. */
export function jsonIn(field, name) {
  try {
    return field.value.trim() ? JSON.parse(field.value) : undefined;
  } catch (error) {
    throw new FieldError([field, `${name} can't be read as JSON: ${error.message}.`]);
  }
}
