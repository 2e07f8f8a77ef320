// Colours and completion for the rule language. Its words come from the gateway's grammar.

import { StreamLanguage, ensureSyntaxTree, syntaxTree } from "./vendor/codemirror.js";

const MOST_READING_MS = 200;
const NAME = /^[\p{L}_][\p{L}\p{N}_-]*/u;
const NAME_SO_FAR = /[\p{L}\p{N}_-]*$/u;
const REGEX = /^\/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\[])+\/[a-z]*/;
const DEFINITIONS = ["terms", "stems", "pattern", "let", "section", "block", "given", "optional", "tool"];
const RULES = ["error", "warning", "repair"];
const DECLARING = new Set([...DEFINITIONS, ...RULES, "mode", "rules"]);
// The kinds of declaration that may follow a word. After any other, a definition or a keyword may.
const FOLLOWING = new Map([["use", ["rules"]], ["extends", ["mode"]], ["set", RULES], ["unless", RULES]]);

function readLongString(stream, state) {
  state.inLongString = !stream.match(/^(?:\\.|[^\\])*?"""/);
  if (state.inLongString) stream.skipToEnd();
  return "string";
}

function tokenizer({ keywords, built_in, fixes }) {
  const isKeyword = new Set(keywords);
  const isBuiltIn = new Set([...built_in, ...fixes]);
  return (stream, state) => {
    if (state.inLongString) return readLongString(stream, state);
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return "comment";
    const { declares } = state;
    state.declares = false;
    if (stream.match('"""')) return readLongString(stream, state);
    if (stream.match(/^"(?:\\.|[^"\\])*"?/)) return "string";
    if (stream.match(REGEX)) return "regexp";
    if (stream.match(/^-?\d+(?:\.\d+)?/)) return "number";
    const isMember = stream.string[stream.pos - 1] === ".";
    const word = stream.match(NAME)?.[0];
    if (!word) {
      const mark = stream.next();
      state.depth = Math.max(0, state.depth + (mark === "{") - (mark === "}"));
      return null;
    }
    if (declares && word !== "given") return "typeName";
    if (isMember || !isKeyword.has(word)) return !isMember && isBuiltIn.has(word) ? "atom" : "variableName";
    // `section` also names spans, as in `each section`, but only a declaration opens with it.
    state.declares = DECLARING.has(word) && /(?:^|[{}]|optional)\s*$/.test(stream.string.slice(0, stream.start));
    return "keyword";
  };
}

/** List what a source declares and imports, even while it does not compile. */
function outline(state) {
  const [names, imports] = [[], []];
  let [previous, doc] = ["", []];
  // CodeMirror reads only as far as the screen shows, unless it is asked for more.
  (ensureSyntaxTree(state, state.doc.length, MOST_READING_MS) ?? syntaxTree(state)).iterate({
    enter({ name: kind, from, to, type }) {
      if (type.isTop) return;
      const text = state.sliceDoc(from, to);
      if (kind === "comment") {
        if (text.startsWith("##")) doc.push(text.slice(2).trim());
        return;
      }
      if (kind === "typeName") names.push({ name: text, kind: previous, doc: doc.join(" ") });
      if (previous === "builtin" || previous === "extends") imports.push(text.replace(/"|\.stip|packs\//g, ""));
      if (kind !== "keyword") doc = [];
      previous = text;
    },
  });
  return { names, imports };
}

/** The file's own names come first, then those of all that it imports. */
function visibleNames(state, files) {
  const { names, imports } = outline(state);
  const reached = new Set(imports);
  for (const file of reached) {
    if (!files.has(file)) continue;
    for (const inner of files.get(file).imports) reached.add(inner);
    names.push(...files.get(file).names.map((name) => ({ ...name, file })));
  }
  return names;
}

function completer({ keywords, built_in, fixes, files: outlines }) {
  const files = new Map(Object.entries(outlines));
  const plain = (labels, detail) => labels.map((label) => ({ label, detail }));

  function optionsAfter(word, state) {
    if (word === "fix") return plain(fixes, "fix");
    const kinds = FOLLOWING.get(word) ?? DEFINITIONS;
    const names = visibleNames(state, files);
    // A built-in mode can be extended without an import.
    if (word === "extends") names.push(...[...files.values()].flatMap((file) => file.names));
    const declared = names.filter(({ kind }) => kinds.includes(kind)).map(({ name, kind, doc, file }) => {
      return { label: name, detail: file ? `${kind}, from ${file}` : kind, info: doc || undefined, boost: file ? -1 : 1 };
    });
    return FOLLOWING.has(word) ? declared : [...declared, ...plain(keywords, "keyword"), ...plain(built_in, "built in")];
  }

  return ({ state, pos, explicit }) => {
    const before = state.sliceDoc(state.doc.lineAt(pos).from, pos);
    const imported = before.match(/\bimport\s+builtin\s+"([\w/-]*)$/);
    if (imported) return { from: pos - imported[1].length, options: plain([...files.keys()], "built-in file") };
    if (/^(comment|string|regexp|typeName)/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
    const [typed] = before.match(NAME_SO_FAR);
    const isMember = before.endsWith(`.${typed}`);
    if (isMember || !(explicit || NAME.test(typed))) return null;
    // In `use a, b`, the word that counts is the one before the list.
    const word = before.slice(0, before.length - typed.length).match(/(\w+)\s+(?:[\w-]+\s*,\s*)*$/)?.[1];
    const byLabel = new Map(optionsAfter(word, state).reverse().map((option) => [option.label, option]));
    // After a whole word, Enter must start a new line and not take a suggestion.
    if (!explicit && byLabel.has(typed)) return null;
    return { from: pos - typed.length, options: [...byLabel.values()] };
  };
}

export function stipLanguage(vocabulary) {
  return StreamLanguage.define({
    name: "stip",
    startState: () => ({ inLongString: false, declares: false, depth: 0 }),
    token: tokenizer(vocabulary),
    indent: (state, textAfter, { unit }) => Math.max(0, state.depth - textAfter.startsWith("}")) * unit,
    mergeTokens: false,
    languageData: { autocomplete: completer(vocabulary), commentTokens: { line: "#" }, indentOnInput: /^\s*\}$/ },
  });
}
