import { WinnowError } from '../../common/errors.ts';
import { toObject } from '../../common/json.ts';
import type { Endpoint } from '../auth/endpoint.ts';
import { hasStatus } from '../http/errors.ts';
import { requestWithTimeout, readText } from '../http/request.ts';
import { removeLineBreaks } from '../messages.ts';
import { type DaemonApi, type DaemonServer, requestMcpctl, requestMozilla } from './dialects.ts';

const PROJECT_PATH_PATTERN = /\/api\/v1(\/projects\/[^/]+)$/;

/** A client for both daemons named mcpd. Mozilla's lists its servers as strings, and mcpctl's as objects. */
export class Daemon {
  readonly endpoint: Endpoint;
  /** The address without `/api/v1`. */
  readonly root: string;
  readonly #projectPath: string;
  #servers: DaemonServer[] = [];

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
    this.root = endpoint.address.replace(PROJECT_PATH_PATTERN, '');
    this.#projectPath = PROJECT_PATH_PATTERN.exec(endpoint.address)?.[1] ?? '';
  }

  async listServers(): Promise<DaemonServer[]> {
    const text = await requestWithTimeout(this.root, (signal) =>
      this.createApi(signal)(`${this.#projectPath}/servers`),
    ).catch((error: unknown) => Promise.reject(hasStatus(error, 404, 405) ? this.#createNotMcpdError() : error));
    const body: unknown = JSON.parse(text) ?? [];
    const list = Array.isArray(body) ? body : (toObject(body)['servers'] ?? toObject(body)['data']);
    if (!Array.isArray(list)) throw this.#createNotMcpdError();
    return (this.#servers = list.flatMap(parseServerEntry));
  }

  async request(name: string, method: string, params: string, signal: AbortSignal): Promise<string> {
    const sendToServer = (server: DaemonServer): Promise<string> =>
      (server.dialect === 'mozilla' ? requestMozilla : requestMcpctl)(this.createApi(signal), server, method, params);
    const hasName = (server: DaemonServer): boolean => server.name === name;
    const server = this.#servers.find(hasName) ?? (await this.listServers()).find(hasName);
    if (!server) throw new WinnowError('unknown-server', `The mcpd at ${this.root} has no server named ${name}.`);
    try {
      return await sendToServer(server);
    } catch (error) {
      // A recreated server has a new id, so the request reached no server and can be retried.
      const current = hasStatus(error, 404) ? (await this.listServers()).find(hasName) : undefined;
      if (!current || current.id === server.id) throw error;
      return sendToServer(current);
    }
  }

  createApi(signal: AbortSignal): DaemonApi {
    return async (path, body) => {
      const headers = { accept: 'application/json', ...(body && { 'content-type': 'application/json' }) };
      const init = { method: body ? 'POST' : 'GET', headers, body, signal };
      const text = await readText(await this.endpoint.fetch(new URL(`${this.root}/api/v1${path}`), init));
      try {
        JSON.parse(text);
      } catch {
        throw this.#createNotMcpdError();
      }
      return removeLineBreaks(text);
    };
  }

  #createNotMcpdError(): WinnowError {
    return new WinnowError('not-mcpd', `${this.root} did not answer as an mcpd does. Check the address.`);
  }
}

function parseServerEntry(entry: unknown): DaemonServer[] {
  if (typeof entry === 'string') return [{ name: entry, id: JSON.stringify(entry), dialect: 'mozilla' }];
  const { id, name = id } = toObject(entry);
  return typeof name === 'string' ? [{ name, id: JSON.stringify(id ?? name), dialect: 'mcpctl' }] : [];
}
