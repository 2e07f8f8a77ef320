// Bundles CodeMirror for the playground, with the licence of each package that went in.
// Both files are committed, so that installing Stipule needs no Node.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const VENDOR = "../../src/stipule/gateway/playground/static/vendor";

const { metafile } = await build({
  entryPoints: ["codemirror.js"],
  outfile: `${VENDOR}/codemirror.js`,
  banner: { js: "/*! CodeMirror 6, under the MIT licence: see LICENSES.txt. Built by editors/web. */" },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
});

const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const notices = [...new Set(folders)].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  return `${name} ${version}\n\n${readFileSync(`${folder}/LICENSE`, "utf8").trim()}\n`;
});
writeFileSync(`${VENDOR}/LICENSES.txt`, notices.join(`\n${"-".repeat(80)}\n\n`));
