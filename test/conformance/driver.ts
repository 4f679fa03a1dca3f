// The client command that the suite runs. It acts as the stdio client of `winnow wrap --url` and as the user who runs
// `winnow login`. It exchanges raw JSON-RPC, so that no SDK can compensate for an error in Winnow.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { SIGN_IN_TOOL } from '../../src-core/api/remote.ts';
import { winnowBin } from '../support/paths.ts';

/** Above the suite's limit of three sign-ins, so that only Winnow's retry limit can pass that scenario. */
const MAX_LOGIN_COUNT = 6;
const UNSUPPORTED_PROTOCOL_VERSION = -32022;
/** The suite expects this client ID, and never fetches it. */
const CLIENT_DOCUMENT_URL = 'https://conformance-test.local/client-metadata.json';
const CLIENT_INFO = { name: 'conformance-driver', version: '1' };

const url = process.argv.at(-1)!;
const scenario = process.env.MCP_CONFORMANCE_SCENARIO!;
const protocolVersion = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION!;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const isModern = protocolVersion >= '2026-07-28';
const capabilities = { elicitation: {} };
const modernMeta = {
  'io.modelcontextprotocol/protocolVersion': protocolVersion,
  'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
  'io.modelcontextprotocol/clientCapabilities': capabilities,
};

const startWinnow = (...args: string[]) =>
  spawn(process.execPath, [winnowBin, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
const relay = startWinnow('wrap', '--url', url);
const replyHandlers = new Map<number, (reply: any) => void>();
let requestCount = 0;
let loginCount = 0;

const sendMessage = (message: object) => relay.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

createInterface({ input: relay.stdout }).on('line', (line) => {
  const message = JSON.parse(line);
  if (!message.method) replyHandlers.get(message.id)?.(message);
  else if (message.method === 'elicitation/create') sendMessage({ id: message.id, result: acceptElicitation(message) });
});

function acceptElicitation({ params }: any) {
  const properties = Object.entries<any>(params.requestedSchema.properties);
  const content = Object.fromEntries(properties.map(([name, schema]) => [name, schema.default ?? createValue(schema)]));
  return { action: 'accept', content };
}

function createValue({ type, properties = {}, required = [] }: any): unknown {
  if (type !== 'object') return { number: 2, integer: 2, boolean: true, array: [] }[type as string] ?? 'text';
  return Object.fromEntries(required.map((name: string) => [name, createValue(properties[name] ?? {})]));
}

function sendRequest(method: string, params: object = {}): Promise<any> {
  const id = ++requestCount;
  sendMessage({ id, method, params: isModern ? { ...params, _meta: modernMeta } : params });
  return new Promise((resolve) => replyHandlers.set(id, resolve));
}

async function createRedirectArgs() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return ['--redirect-url', `http://127.0.0.1:${port}/callback`];
}

async function createLoginArgs() {
  if (context.client_id) return ['--client-id', context.client_id, ...(await createRedirectArgs())];
  if (scenario === 'auth/basic-cimd')
    return ['--client-metadata-url', CLIENT_DOCUMENT_URL, ...(await createRedirectArgs())];
  return [];
}

/** Fetches the printed URL in place of a browser. Throws when the sign-in fails. */
async function runLogin() {
  const login = startWinnow('login', url, '--no-browser', ...(await createLoginArgs()));
  const exited = once(login, 'exit');
  login.stdin.end(context.client_secret ?? '');
  for await (const line of createInterface({ input: login.stdout })) {
    if (line.startsWith('http') && !(await fetch(line)).ok) login.kill();
  }
  if ((await exited)[0] !== 0) throw new Error('winnow login failed.');
}

/** Repeats the request after a sign-in for as long as Winnow's reply asks for one. */
async function requestWithLogin(method: string, params?: object) {
  for (;;) {
    const reply = await sendRequest(method, params);
    if (!JSON.stringify(reply).includes('run: winnow login') || ++loginCount > MAX_LOGIN_COUNT) return reply;
    await runLogin();
  }
}

async function callTool(call: object) {
  const { result } = await requestWithLogin('tools/call', call);
  if (result?.resultType !== 'input_required') return;
  const requests = Object.entries(result.inputRequests);
  const inputResponses = Object.fromEntries(requests.map(([key, request]) => [key, acceptElicitation(request)]));
  await requestWithLogin('tools/call', { ...call, inputResponses, requestState: result.requestState });
}

function selectCalls(tools: any[]): object[] {
  if (context.toolCalls) return context.toolCalls;
  if (scenario === 'json-schema-2020-12-preservation')
    return [{ name: tools[1].name, arguments: { schema: tools[0].inputSchema } }];
  return tools.map(({ name, inputSchema }) => ({
    name,
    arguments: createValue({
      required: Object.keys(inputSchema.properties ?? {}).filter((key) => key !== 'intent'),
      ...inputSchema,
    }),
  }));
}

async function openSession() {
  if (isModern) {
    const { error } = await sendRequest('server/discover');
    if (error?.code === UNSUPPORTED_PROTOCOL_VERSION) await sendRequest('server/discover');
    return;
  }
  await sendRequest('initialize', { protocolVersion, capabilities, clientInfo: CLIENT_INFO });
  sendMessage({ method: 'notifications/initialized' });
}

async function readResourcesAndPrompts() {
  for (const { uri } of (await sendRequest('resources/list')).result.resources)
    await sendRequest('resources/read', { uri });
  for (const { name } of (await sendRequest('prompts/list')).result.prompts) await sendRequest('prompts/get', { name });
}

/** Reads each file unverified, since the verification is not Winnow's and must not be credited to it. */
async function readSkills() {
  const { skills } = (await sendRequest('skills/list')).result;
  if (!scenario.includes('verify')) return;
  for (const { uri } of skills.flatMap((skill: any) => skill.resources)) await sendRequest('resources/read', { uri });
}

try {
  await openSession();
  const listing = await requestWithLogin('tools/list');
  if (listing.error) throw new Error(listing.error.message);
  const tools = (listing.result.tools ?? []).filter(({ name }: any) => ![SIGN_IN_TOOL, 'winnow_query'].includes(name));
  for (const call of selectCalls(tools)) await callTool(call);
  if (scenario === 'http-standard-headers') await readResourcesAndPrompts();
  if (scenario.startsWith('sep-2640')) await readSkills();
} finally {
  relay.stdin.end();
  await once(relay, 'exit');
}
