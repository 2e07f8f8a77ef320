// Time the validators of a specification on warm Node. The job comes as JSON on standard input.
const fs = require("fs");

const { spec, replies } = JSON.parse(fs.readFileSync(0, "utf8"));
const blocks = [...fs.readFileSync(spec, "utf8").matchAll(/```javascript\n([\s\S]*?)```/g)];
const code = blocks.map((block) => block[1]).filter((text) => /^function validate/m.test(text)).join("\n");
const names = [...code.matchAll(/^function (validate\w+)/gm)].map((found) => found[1]);
const v = new Function(`${code}\nreturn {${names}};`)();

const byMode = {
  "sales-coach": (text, coach) => [
    v.validateParagraphSeparation(text), v.validateBulletContent(text), v.validateMetricUniqueness(coach),
  ],
  "role-play": (text) => [v.validateFirstPersonConsistency(text), v.validateResponseLength(text, "role-play")],
  "emotional-assessment": (text) => [v.validateSocraticQuality(text), v.validateFrameworkDepth(text)],
  "product-knowledge": (text) => [v.validateCitationFormat(text), v.validateOffLabelContext(text)],
  "general-knowledge": (text) => [v.validateGKStructureLeakage(text)],
};
const check = (reply) => byMode[reply.mode](reply.text, reply.blocks?.coach);

function seconds(reply) {
  let best = Infinity;
  for (let round = 0; round < 25; round++) {
    const start = process.hrtime.bigint();
    for (let i = 0; i < 200; i++) globalThis.kept = check(reply);
    best = Math.min(best, Number(process.hrtime.bigint() - start) / 200e9);
  }
  return best;
}

replies.forEach(seconds); // warms the compiler
const lines = (part) => (Array.isArray(part) ? part : [...part.errors, ...part.warnings]);
console.log(JSON.stringify({
  known: [...new Set(code.match(/\b[A-Z]{2}_[A-Z_]+/g))],
  answers: replies.map((reply) => check(reply).flatMap(lines).map((line) => line.split(":")[0])),
  seconds: replies.map(seconds),
}));
