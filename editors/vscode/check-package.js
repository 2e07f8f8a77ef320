// Check an unpacked .vsix: it has each file that its manifest names, and its code loads.
const assert = require("node:assert");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const folder = path.resolve(process.argv[2]);
const manifest = require(path.join(folder, "package.json"));
const { languages, grammars } = manifest.contributes;

for (const file of [...languages.map((l) => l.configuration), ...grammars.map((g) => g.path)]) {
  JSON.parse(fs.readFileSync(path.join(folder, file), "utf8"));
}
assert.match(fs.readFileSync(path.join(folder, "LICENSE.txt"), "utf8"), /Apache License/);
assert(!fs.existsSync(path.join(folder, "node_modules/@vscode/vsce")), "the packer was packed");

// Only the editor has the module `vscode`. To load, the client needs its classes to extend.
const editor = new Proxy({}, { get: (_, name) => (name === "__esModule" ? true : class {}) });
const load = Module._load;
Module._load = (name, ...rest) => (name === "vscode" ? editor : load(name, ...rest));

const extension = require(path.join(folder, manifest.main));
assert.equal(typeof extension.activate, "function");
assert.equal(typeof extension.deactivate, "function");
const loaded = Object.keys(require.cache).filter((file) => file !== __filename);
assert.deepEqual(loaded.filter((file) => !file.startsWith(fs.realpathSync(folder))), []);
console.log(`stipule.vsix ${manifest.version} loads, from ${loaded.length} of its own files`);
