export { applyChange, previewChange } from './change.ts';
export { resolveOAuthSettings } from './entry-sign-in.ts';
export { installLauncher } from './launcher/install.ts';
export { getHostEnvironment, type HostEnvironment } from './catalog.ts';
export { getClientStatus, isClientRunning, listClients, watchClients } from './status.ts';
export { testEntry, testRemote } from './test-entry.ts';
