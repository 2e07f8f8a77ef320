// Starts `stipule lsp` for rule files, and again when its setting changes.
const { execFile } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const IN_ENVIRONMENT =
  process.platform === "win32" ? ".venv/Scripts/stipule.exe" : ".venv/bin/stipule";

let client;
let starting = Promise.resolve();

function findCommand() {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const set = vscode.workspace.getConfiguration("stipule").get("path").trim();
  if (set) {
    const written = set.replace(/^~(?=[\\/])/, () => os.homedir());
    return path.basename(written) === written ? written : path.resolve(folders[0] ?? "", written);
  }
  // A program that came with the workspace runs only once the user trusts that.
  const own = vscode.workspace.isTrusted ? folders.map((at) => path.join(at, IN_ENVIRONMENT)) : [];
  return own.find((candidate) => fs.existsSync(candidate)) ?? "stipule";
}

async function stop() {
  const old = client;
  client = undefined;
  if (old?.isRunning()) await old.dispose();
}

// The client's own error names neither the cause nor the setting.
function whyItCannotRun(command) {
  return new Promise((resolve) => {
    const probe = execFile(command, ["lsp"], (error, _, stderr) =>
      resolve(error && error.code !== 1 ? stderr.trim() || error.message : ""),
    );
    probe.stdin.end();
  });
}

async function explain(command, reason) {
  const button = "Open the setting";
  const message = `Stipule cannot run "${command} lsp": ${reason}`;
  if ((await vscode.window.showErrorMessage(message, button)) === button) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "stipule.path");
  }
}

async function start(outputChannel) {
  await stop();
  const command = findCommand();
  const options = { documentSelector: [{ language: "stipule" }], outputChannel };
  client = new LanguageClient("stipule", "Stipule", { command, args: ["lsp"] }, options);
  try {
    await client.start();
  } catch (error) {
    explain(command, (await whyItCannotRun(command)) || (error.message ?? error));
  }
}

function activate(context) {
  const output = vscode.window.createOutputChannel("Stipule", { log: true });
  const restart = () => (starting = starting.catch(() => {}).then(() => start(output)));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("stipule.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("stipule.path")) restart();
    }),
  );
  return restart();
}

module.exports = { activate, deactivate: stop };
