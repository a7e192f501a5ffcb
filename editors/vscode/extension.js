// Tells VS Code how to start memreel's debug adapter.
'use strict';
const vscode = require('vscode');

exports.activate = (context) => {
  const createDebugAdapterDescriptor = () =>
    new vscode.DebugAdapterExecutable(vscode.workspace.getConfiguration('memreel').get('path'), ['debug', '--dap']);
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory('memreel', {createDebugAdapterDescriptor}));
};
