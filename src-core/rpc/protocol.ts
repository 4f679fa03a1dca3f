// The engine's RPC interface. The client, the server's dispatch and the hub's access check all derive from
// `ENGINE_METHODS`.
import type { EngineAppService, EngineEvent, Secrets } from '../api/engine-app-service.ts';
import type { CallReport, EngineService, FilterReply, ServerReport } from '../api/engine-service.ts';
import { WinnowError } from '../common/errors.ts';

/** Increment this when a frame or `EngineService` changes in a way that an older peer would misread. */
export const LINK_PROTOCOL_VERSION = 3;

/** The value of `hello`, the first notification in each direction. Its fields are the same in every version. */
export interface Hello {
  key: string;
  protocol: number;
  /** Winnow's package version. */
  version: string;
}

export interface BridgeHello extends Hello {
  pid: number;
  report: ServerReport;
}

export interface EngineApi extends EngineService, EngineAppService {
  /** Runs a full garbage collection, and returns the growth in memory use since the engine started. */
  measureRetainedBytes(): Promise<number>;
}

export type MethodName = keyof EngineApi;
type Params<Name extends MethodName> = Parameters<EngineApi[Name]>[0];
type Result<Name extends MethodName> = Awaited<ReturnType<EngineApi[Name]>>;

export interface LinkMessage {
  value?: unknown;
  /** Sent as raw bytes, outside the JSON header. */
  payload?: Uint8Array;
}

export interface LinkRequest extends LinkMessage {
  method: MethodName;
  /** The handler's task outlives the reply, so its signal stays connected. The caller must abort the signal. */
  keepsSignal?: boolean;
}

export type Notification =
  | [name: 'hello', value: Hello]
  | [name: 'ready', value: undefined]
  | [name: 'event', value: EngineEvent]
  | [name: 'setSecrets', value: Secrets]
  | [name: 'reportCalls', value: CallReport[]]
  | [name: 'reportServer', value: ServerReport];

/** A transport to an engine. `request` rejects as soon as `signal` aborts. */
export interface Channel {
  request(request: LinkRequest, signal?: AbortSignal): Promise<LinkMessage>;
  notify(...notification: Notification): void;
}

interface Codec<Value> {
  encode(value: Value): LinkMessage;
  decode(message: LinkMessage): Value;
}

interface MethodSpec<MethodParams = unknown, MethodResult = unknown> {
  /** The hub forwards only `relay` methods from a bridge. Only their requests take an abort signal. */
  caller: 'relay' | 'app';
  kind: 'request' | 'notification';
  keepsSignal?: true;
  /** The default is `JSON_CODEC`. */
  params?: Codec<MethodParams>;
  result?: Codec<MethodResult>;
}

/** Makes the compiler check each entry's `caller`, `kind` and codecs against the method's declaration. */
type MethodTable = {
  [Name in keyof EngineApi]: MethodSpec<Params<Name>, Result<Name>> & {
    caller: Name extends keyof EngineService ? 'relay' : 'app';
    kind: ReturnType<EngineApi[Name]> extends Promise<unknown> ? 'request' : 'notification';
  };
};

const JSON_CODEC: Codec<unknown> = { encode: (value) => ({ value }), decode: ({ value }) => value };
const APP_REQUEST = { caller: 'app', kind: 'request' } as const;

const ENGINE_METHODS: MethodTable = {
  callStarted: { caller: 'relay', kind: 'request', keepsSignal: true },
  // Lines are sent as payloads, so that no process between the relay and the engine parses them.
  filter: {
    caller: 'relay',
    kind: 'request',
    params: {
      encode: ({ line, ...value }) => ({ value, payload: line }),
      decode: ({ value, payload }) => ({ ...(value as Params<'filter'>), line: payload! }),
    },
    result: {
      encode(reply) {
        if (reply.decision === 'whole') return { value: reply };
        const { line, ...value } = reply;
        return { value, payload: Buffer.from(line) };
      },
      decode({ value, payload }) {
        const reply = value as FilterReply;
        return reply.decision === 'whole' ? reply : { ...reply, line: new TextDecoder().decode(payload) };
      },
    },
  },
  query: { caller: 'relay', kind: 'request' },
  reportCalls: { caller: 'relay', kind: 'notification' },
  reportServer: { caller: 'relay', kind: 'notification' },

  getSavings: APP_REQUEST,
  getSeries: APP_REQUEST,
  getTokensSavedToday: APP_REQUEST,
  listActivity: APP_REQUEST,
  getActivityDetail: APP_REQUEST,
  listServers: APP_REQUEST,
  readOriginal: APP_REQUEST,
  saveOriginal: APP_REQUEST,
  listTables: APP_REQUEST,
  runStatement: APP_REQUEST,
  saveCsv: APP_REQUEST,
  tryIntent: APP_REQUEST,
  filterSample: APP_REQUEST,
  setSecrets: APP_REQUEST,
  getLlmHealth: APP_REQUEST,
  resetLlmHealth: APP_REQUEST,
  getModelStatus: APP_REQUEST,
  prepareModel: APP_REQUEST,
  getStorageUsage: APP_REQUEST,
  deleteStored: APP_REQUEST,
  measureRetainedBytes: APP_REQUEST,
};

/** A map, since a method name from a peer must not resolve to a member of `Object.prototype`. */
const METHOD_SPECS = new Map<string, MethodSpec>(Object.entries(ENGINE_METHODS));

type Method = (params: unknown, signal?: AbortSignal) => unknown;

export function isRelayMethod(name: string, kind: MethodSpec['kind']): boolean {
  const spec = METHOD_SPECS.get(name);
  return spec?.caller === 'relay' && spec.kind === kind;
}

/** Creates a stub for each method of the engine behind `channel`. */
export function createEngineClient(channel: Channel): EngineApi {
  function createStub(name: string, spec: MethodSpec): Method {
    const { caller, kind, keepsSignal, params = JSON_CODEC, result = JSON_CODEC } = spec;
    if (kind === 'notification') return (value) => channel.notify(...([name, value] as Notification));
    return async (value, signal) => {
      const request = { method: name as MethodName, keepsSignal, ...params.encode(value) };
      return result.decode(await channel.request(request, caller === 'relay' ? signal : undefined));
    };
  }
  const stubs = [...METHOD_SPECS].map(([name, spec]) => [name, createStub(name, spec)]);
  return Object.fromEntries(stubs) as EngineApi;
}

/** Calls the method of `engine` that `request` names. Rejects with `unknown-method` when the table has none. */
export async function dispatchRequest(
  engine: EngineApi,
  request: LinkMessage & { method: string },
  signal?: AbortSignal,
): Promise<LinkMessage> {
  const spec = METHOD_SPECS.get(request.method);
  if (!spec) throw new WinnowError('unknown-method', `The engine has no method ${request.method}.`);
  const { params = JSON_CODEC, result = JSON_CODEC } = spec;
  const methods = engine as Record<MethodName, Method>;
  return result.encode(await methods[request.method as MethodName](params.decode(request), signal));
}

export const createEngineUnavailableError = (message: string): WinnowError => new WinnowError('engine-away', message);
