// The part of VS Code's interface that the extension uses.
declare module "vscode" {
  interface ExtensionContext { subscriptions: object[] }
  class DebugAdapterExecutable { constructor(command: string, args: string[]) }
  const workspace: { getConfiguration(section: string): { get(key: string): string } };
  const debug: {
    registerDebugAdapterDescriptorFactory(
      type: string, factory: { createDebugAdapterDescriptor(): DebugAdapterExecutable }): object;
  };
}
