import type { McpdDialect } from '../../api/remote.ts';
import { WinnowError } from '../../common/errors.ts';
import { isJsonObject } from '../../common/json.ts';
import { findRawValue, removeMember, setMember } from '../../jsonrpc/json-edits.ts';
import { findMember, scanSpans } from '../../jsonrpc/json-spans.ts';
import { INTERNAL_ERROR, RpcError } from '../../jsonrpc/messages.ts';
import { listRawObjects, formatToolResult } from '../messages.ts';

export interface DaemonServer {
  name: string;
  /** The server's id in requests, serialized as JSON. */
  id: string;
  dialect: McpdDialect;
}

/** Sends a GET, or a POST with `body`, to `path` under `/api/v1`. Resolves to the JSON text of the response. */
export type DaemonApi = (path: string, body?: string) => Promise<string>;

/** Sends one MCP request to one of a daemon's servers. `params` and the result are verbatim JSON text. */
export type DialectAdapter = (api: DaemonApi, server: DaemonServer, method: string, params: string) => Promise<string>;

/** The response format is unverified, so a result is accepted with or without its JSON-RPC envelope. */
export const requestMcpctl: DialectAdapter = async (api, server, method, params) => {
  const body = `{"serverId":${server.id},"method":"${method}","params":${params}}`;
  const text = await api('/mcp/proxy', body);
  // A reply can be 100 MB, so it is scanned once for both members.
  const bytes = Buffer.from(text);
  const envelope = scanSpans(bytes, {});
  const readMember = (key: string): string | undefined => {
    const member = findMember(envelope, key);
    return member && bytes.toString('utf8', member.start, member.end);
  };
  const errorJson = readMember('error') ?? 'null';
  const error: unknown = JSON.parse(errorJson);
  if (typeof error === 'string') throw new WinnowError('server-failed', `${server.name}: ${error}`);
  if (isJsonObject(error)) {
    const { code, message } = error;
    const isWellFormed = typeof code === 'number' && typeof message === 'string';
    throw isWellFormed ? new RpcError(code, message, errorJson) : new RpcError(INTERNAL_ERROR, errorJson);
  }
  const result = readMember('result') ?? text;
  if (!result.startsWith('{')) throw new WinnowError('not-mcpd', `The mcpd sent no result for ${server.name}.`);
  return result;
};

const EMPTY_RESULT_MESSAGE =
  'The call succeeded and returned no text. This mcpd passes on only text, never images or other content.';

/** Mozilla's daemon has one REST route per MCP method, and its own response format. */
export const requestMozilla: DialectAdapter = async (api, server, method, params) => {
  const encodeParam = (key: string): string =>
    encodeURIComponent(JSON.parse(findRawValue(params, [key]) ?? '""') as string);
  const basePath = `/servers/${encodeURIComponent(server.name)}`;
  const args = findRawValue(params, ['arguments']) ?? '{}';
  const fetchPage = async (path: string, key: string, mcpKey: string = key): Promise<string> => {
    const text = await api(`${basePath}/${path}${encodeParam('cursor') && `?cursor=${encodeParam('cursor')}`}`);
    const items = listRawObjects(text, key).map((item) => (key === 'tools' ? toMcpTool(item) : item));
    // This daemon reads an empty `cursor` as an absent one, so it cannot fetch the page that an empty cursor names.
    const nextCursor = findRawValue(text, ['nextCursor'])?.replace(/^""$/, 'null') ?? 'null';
    return `{"${mcpKey}":[${items.join(',')}],"nextCursor":${nextCursor}}`;
  };

  switch (method) {
    case 'tools/list':
      return fetchPage('tools', 'tools');
    case 'prompts/list':
      return fetchPage('prompts', 'prompts');
    case 'resources/list':
      return fetchPage('resources', 'resources');
    case 'resources/templates/list':
      return fetchPage('resources/templates', 'templates', 'resourceTemplates');
    case 'tools/call': {
      const text = await api(`${basePath}/tools/${encodeParam('name')}`, args);
      if (text === '""') return formatToolResult(EMPTY_RESULT_MESSAGE);
      return text.startsWith('"') ? `{"content":[{"type":"text","text":${text}}]}` : formatToolResult(text);
    }
    case 'prompts/get':
      return removeMember(
        await api(`${basePath}/prompts/${encodeParam('name')}`, `{"arguments":${args}}`),
        [],
        '$schema',
      );
    case 'resources/read': {
      const contents = await api(`${basePath}/resources/content?uri=${encodeParam('uri')}`);
      return `{"contents":[${listRawObjects(contents).map(ensureText).join(',')}]}`;
    }
    default:
      throw new WinnowError('not-mcpd', `This mcpd has no route for ${method}.`);
  }
};

/** Calls never return `structuredContent`, and clients reject its absence when a tool has an `outputSchema`. */
function toMcpTool(tool: string): string {
  const schema = findRawValue(tool, ['inputSchema']) ?? '{}';
  return setMember(
    removeMember(tool, [], 'outputSchema'),
    [],
    'inputSchema',
    setMember(schema, [], 'type', '"object"'),
  );
}

/** The daemon omits an empty `text` member, and clients reject content without `text` or `blob`. */
function ensureText(content: string): string {
  return (findRawValue(content, ['text']) ?? findRawValue(content, ['blob']))
    ? content
    : setMember(content, [], 'text', '""');
}
