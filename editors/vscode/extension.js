// Tells VS Code how to start memreel's debug adapter.
"use strict";
const vscode = require("vscode");

function createDebugAdapterDescriptor() {
  const program = vscode.workspace.getConfiguration("memreel").get("path");
  return new vscode.DebugAdapterExecutable(program, ["debug", "--dap"]);
}

/** @param {import("vscode").ExtensionContext} context */
exports.activate = context => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("memreel", { createDebugAdapterDescriptor }));
};
