// The main process's handlers and validation, and the window's calls, all derive from the `REQUESTS` table.
import { z } from 'zod';
import { CLIENT_IDS, type Check, type ClientChange, type EntryTest } from './clients.ts';
import type { OriginalSlice, StorageUsage, ViewPreview } from './engine-app-service.ts';
import type { ActivityDetail, ActivityPage, Savings, SeriesPoint } from './history.ts';
import type { AppStatus, ClientView, ProviderView, RemoteView, Screen, ServerView } from './ipc-views.ts';
import type { ProviderTestResult } from './llm.ts';
import { HANDLE_PATTERN } from './markers.ts';
import { PROVIDER_NAMES } from './settings.ts';
import type { CsvExport, StatementPreview, TableDescription } from './statement.ts';

export type * from './ipc-views.ts';

const noInput = z.undefined();
const text = z.string().max(20_000);
const count = z.int().nonnegative();
const handle = z.string().regex(HANDLE_PATTERN);
const client = z.enum(CLIENT_IDS);
const remoteServer = z.object({ name: text, kind: z.enum(['url', 'mcpd']), url: text });
const clientChange = z.object({
  client,
  action: z.discriminatedUnion('type', [
    z.object({ type: z.literal('connect'), entries: z.array(text).optional() }),
    z.object({ type: z.literal('disconnect'), entries: z.array(text).optional() }),
    z.object({ type: z.literal('add-remote'), server: remoteServer }),
    z.object({ type: z.literal('add-extension'), id: text }),
    z.object({ type: z.literal('remove-remote'), name: text }),
  ]),
});
const llmChoice = z.object({
  provider: z.enum(PROVIDER_NAMES).exclude(['embedded']),
  model: text.optional(),
  endpoint: text.optional(),
});
const oauthApp = z.object({ clientId: text, clientSecret: text.optional() });

/** `output` exists only as a type. */
function defineRequest<Schema extends z.ZodType>(
  input: Schema,
): { withOutput: <Result = void>() => { input: Schema; output: Result } } {
  return { withOutput: () => ({ input, output: undefined as never }) };
}

export const REQUESTS = {
  getStatus: defineRequest(noInput).withOutput<AppStatus>(),
  finishWelcome: defineRequest(noInput).withOutput(),
  /** A JSON merge patch, whose values `updateSettings` validates. */
  updateSettings: defineRequest(z.record(z.string(), z.unknown())).withOutput(),
  setStartAtLogin: defineRequest(z.boolean()).withOutput(),
  setTheme: defineRequest(z.enum(['system', 'light', 'dark'])).withOutput(),
  openHome: defineRequest(noInput).withOutput(),
  cancel: defineRequest(z.enum(['pull', 'provider-test', 'sign-in'])).withOutput(),

  getSavings: defineRequest(
    z.object({ from: count.optional(), to: count.optional(), step: z.enum(['hour', 'day']) }),
  ).withOutput<Savings & { series: SeriesPoint[] }>(),
  listActivity: defineRequest(
    z.object({ before: count.optional(), search: text.optional(), changedOnly: z.boolean().optional() }),
  ).withOutput<ActivityPage>(),
  getActivityDetail: defineRequest(z.object({ id: count })).withOutput<ActivityDetail | null>(),
  readOriginal: defineRequest(z.object({ handle, start: count, end: count })).withOutput<OriginalSlice>(),
  /** Opens a save dialog. Returns the path, or null when cancelled. */
  saveOriginal: defineRequest(z.object({ handle })).withOutput<string | null>(),
  listTables: defineRequest(z.object({ handle })).withOutput<TableDescription[]>(),
  runStatement: defineRequest(z.object({ handle, sql: text })).withOutput<StatementPreview>(),
  /** Resolves to null when the user cancels the save dialog. */
  saveCsv: defineRequest(z.object({ handle, sql: text })).withOutput<(CsvExport & { path: string }) | null>(),
  tryIntent: defineRequest(z.object({ handle, intent: text })).withOutput<ViewPreview>(),
  filterSample: defineRequest(z.object({ intent: text })).withOutput<ViewPreview>(),
  getStorageUsage: defineRequest(noInput).withOutput<StorageUsage>(),
  deleteStored: defineRequest(z.object({ results: z.boolean(), history: z.boolean() })).withOutput(),
  retryModel: defineRequest(noInput).withOutput(),

  listClients: defineRequest(noInput).withOutput<ClientView[]>(),
  isClientRunning: defineRequest(client).withOutput<boolean>(),
  previewChange: defineRequest(clientChange).withOutput<ClientChange>(),
  applyChange: defineRequest(clientChange).withOutput<ClientChange>(),
  listServers: defineRequest(noInput).withOutput<ServerView[]>(),
  testEntry: defineRequest(z.object({ client, entry: text })).withOutput<EntryTest>(),
  runChecks: defineRequest(noInput).withOutput<Check[]>(),

  probeRemote: defineRequest(text).withOutput<RemoteView>(),
  testRemote: defineRequest(remoteServer).withOutput<EntryTest>(),
  signInWithBrowser: defineRequest(z.object({ url: text, app: oauthApp.optional() })).withOutput(),
  saveToken: defineRequest(z.object({ url: text, token: text })).withOutput(),
  saveHeaders: defineRequest(z.object({ url: text, lines: text })).withOutput(),
  signOut: defineRequest(text).withOutput(),

  inspectProvider: defineRequest(llmChoice).withOutput<ProviderView>(),
  /** Null selects the built-in provider. */
  chooseProvider: defineRequest(llmChoice.nullable()).withOutput(),
  agreeToSend: defineRequest(z.array(text)).withOutput(),
  withdrawAgreement: defineRequest(z.array(text)).withOutput(),
  /** A null `key` deletes it. No request returns a key. */
  setKey: defineRequest(z.object({ name: text, key: text.trim().min(1).nullable() })).withOutput(),
  /** Null when cancelled. */
  tryProvider: defineRequest(llmChoice).withOutput<ProviderTestResult | null>(),
  /** False when cancelled. */
  pullModel: defineRequest(z.object({ model: text, endpoint: text.optional() })).withOutput<boolean>(),
};

export type RequestName = keyof typeof REQUESTS;
export type Input<Name extends RequestName> = z.infer<(typeof REQUESTS)[Name]['input']>;
export type Output<Name extends RequestName> = (typeof REQUESTS)[Name]['output'];
export type Handlers = { [Name in RequestName]: (input: Input<Name>) => Output<Name> | Promise<Output<Name>> };

/** Errors are returned as values, since Electron adds a prefix to the message of a thrown error. */
export type Reply<Value> = { value: Value } | { error: string };

export type AppEvent = { type: 'stale'; requests: RequestName[] } | { type: 'navigate'; screen: Screen };

/** The API that the preload script exposes to the window. */
export interface WindowBridge {
  request<Name extends RequestName>(name: Name, input: Input<Name>): Promise<Reply<Output<Name>>>;
  /** Returns the function that unsubscribes. */
  subscribe(listener: (event: AppEvent) => void): () => void;
}
