// Each script runs against a real server twice, directly and through the built command.
import { join } from 'node:path';
import {
  ElicitRequestSchema,
  CreateMessageRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory } from '../support/paths.ts';
import { waitUntil, getSupportPath } from './support/processes.ts';
import { findHandle, getResultText, ZEPPELIN_INTENT } from './support/records.ts';
import {
  connect,
  createModernClient,
  createLegacyClient,
  getReferenceServerArgs,
  createWrapArgs,
} from './support/sdk-clients.ts';

const SDKS = [
  ['older', createLegacyClient],
  ['newer', createModernClient],
] as const;

async function connectForTest(client: any, args: string[], env?: Record<string, string>) {
  onTestFinished(() => client.close());
  return connect(client, args, env);
}

/** Times and random ids differ from run to run. */
const maskVolatileValues = (value: unknown) =>
  JSON.parse(JSON.stringify(value).replaceAll(/\d+:\d\d:\d\d(?:\s[AP]M)?|(?<=[Tt]ask[^"]{0,20})[\da-f-]{32,36}/g, '*'));

function answerRequests(client: any) {
  const handlers = [
    [CreateMessageRequestSchema, { role: 'assistant', model: 'm', content: { type: 'text', text: 'sampled' } }],
    [ElicitRequestSchema, { action: 'decline' }],
    [ListRootsRequestSchema, { roots: [{ uri: 'file:///project', name: 'project' }] }],
  ] as const;
  for (const [schema, result] of handlers) {
    client.setRequestHandler(client.experimental?.tasks ? schema : schema.shape.method.value, () => result);
  }
  return client;
}

const EVERY_TOOL: Record<string, object> = {
  echo: { message: 'héllo 😀' },
  'get-annotated-message': { messageType: 'error', includeImage: true },
  'get-env': {},
  'get-resource-links': { count: 4 },
  'get-resource-reference': { resourceType: 'Text', resourceId: 2 },
  'get-roots-list': {},
  'get-structured-content': { location: 'Chicago' },
  'get-sum': { a: 2, b: 'not a number' },
  'get-tiny-image': {},
  // Its default `data` is an address on the internet.
  'gzip-file-as-resource': { data: 'data:text/plain,hello', outputType: 'resource' },
  'toggle-simulated-logging': {},
  'toggle-subscriber-updates': {},
  'trigger-elicitation-request': {},
  'trigger-long-running-operation': { duration: 0.1, steps: 1 },
  'trigger-sampling-request': { prompt: 'hi' },
  'trigger-url-elicitation': { url: 'https://example.test/', elicitationId: 'e' },
};

async function exerciseServer(client: any) {
  const notified = new Set<string>();
  client.fallbackNotificationHandler = async ({ method }: any) => notified.add(method);
  const callWithOptions = (params: object, options: object) =>
    client.experimental?.tasks ? client.callTool(params, undefined, options) : client.callTool(params, options);
  const { resources } = await client.listResources();
  const uri = resources[0].uri;
  await client.subscribeResource({ uri });

  const { tools } = await client.listTools();
  const names = tools.map(({ name }: any) => name).filter((name: string) => name !== 'winnow_query');
  expect(names.toSorted()).toEqual([...Object.keys(EVERY_TOOL), 'simulate-research-query'].toSorted());
  const results = await Promise.all(
    Object.entries(EVERY_TOOL).map(([name, args]) => client.callTool({ name, arguments: args })),
  );
  // It prints its environment, whose order is not significant.
  results[2] = JSON.parse(getResultText(results[2]));
  await waitUntil(() => expect(notified).toContain('notifications/resources/updated'));
  await waitUntil(() => expect(notified).toContain('notifications/message'));
  for (const name of names.filter((each: string) => each.startsWith('toggle'))) await client.callTool({ name });

  const controller = new AbortController();
  let progress: unknown;
  const onprogress = (first: unknown) => {
    progress ??= first;
    controller.abort();
  };
  const slow = { name: 'trigger-long-running-operation', arguments: { duration: 20, steps: 200 } };
  await expect(callWithOptions(slow, { onprogress, signal: controller.signal })).rejects.toThrow(/abort/i);

  const ref = { type: 'ref/prompt', name: 'completable-prompt' };
  return maskVolatileValues({
    about: [client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()],
    tools: tools.slice(0, names.length).map(({ inputSchema, ...rest }: any) => ({
      ...rest,
      outputSchema: undefined,
      inputSchema: { ...inputSchema, $schema: undefined, properties: { ...inputSchema.properties, intent: undefined } },
    })),
    results,
    progress,
    resources: await Promise.all(resources.map((resource: any) => client.readResource({ uri: resource.uri }))),
    templates: await client.listResourceTemplates(),
    prompts: await client.listPrompts(),
    prompt: await client.getPrompt({ name: 'args-prompt', arguments: { city: 'Oslo' } }),
    completion: await client.complete({ ref, argument: { name: 'department', value: 'E' } }),
    others: [await client.ping(), await client.setLoggingLevel('error'), await client.unsubscribeResource({ uri })],
    failure: await client.getPrompt({ name: 'absent' }).catch(({ code, message }: any) => ({ code, message })),
  });
}

test.each(SDKS)(
  'server-everything gives the %s SDK the same through Winnow',
  { tags: 'slow' },
  async (_, createClient) => {
    const server = getReferenceServerArgs('everything', 'stdio');
    const capabilities = { sampling: {}, elicitation: { form: {}, url: {} }, roots: {} };
    const run = async (args: string[]) =>
      exerciseServer(await connectForTest(answerRequests(createClient(capabilities)), args));
    const [direct, relayed] = await Promise.all([run(server), run(createWrapArgs(server))]);
    expect(relayed).toEqual(direct);
    expect(JSON.stringify(relayed.results)).toMatch(/file:\/\/\/project.*sampled/);
  },
);

test("server-everything's task runs to the same result", { tags: 'slow' }, async () => {
  const server = getReferenceServerArgs('everything', 'stdio');
  async function run(args: string[], more?: object) {
    const client = await connectForTest(createLegacyClient(), args);
    const params = { name: 'simulate-research-query', arguments: { topic: 'tides', ...more } };
    const stream = client.experimental.tasks.callToolStream(params, undefined, { task: {} });
    return getResultText((await Array.fromAsync<any>(stream)).at(-1).result);
  }
  const [direct, relayed] = await Promise.all([run(server), run(createWrapArgs(server), { intent: 'the findings' })]);
  expect(relayed).toBe(direct);
  expect(relayed).toContain('tides');
});

test.each(SDKS)(
  'server-memory gives the %s SDK the same through Winnow, even a large graph',
  async (_, createClient) => {
    const entities = Array.from({ length: 300 }, (_entity, n) => ({
      name: `person${n}`,
      entityType: 'person',
      observations: [`likes the number ${n}`],
    }));
    const relations = [{ from: 'person1', to: 'person2', relationType: 'knows' }];
    const steps = Object.entries({
      create_entities: { entities },
      create_relations: { relations },
      add_observations: { observations: [{ entityName: 'person1', contents: ['sails'] }] },
      search_nodes: { query: 'likes' },
      open_nodes: { names: ['person1', 'person2'] },
      delete_observations: { deletions: [{ entityName: 'person1', observations: ['sails'] }] },
      delete_relations: { relations },
      delete_entities: { entityNames: ['person3'] },
      read_graph: {},
    });
    async function run(args: string[]) {
      const client = await connectForTest(createClient(), args, {
        MEMORY_FILE_PATH: join(createTempDirectory(), 'memory.jsonl'),
      });
      const results = [await client.listTools()];
      for (const tool of results[0].tools) delete tool.inputSchema.$schema;
      for (const [name, toolArguments] of steps)
        results.push(await client.callTool({ name, arguments: toolArguments }));
      return results;
    }
    const [direct, relayed] = await Promise.all([
      run(getReferenceServerArgs('memory')),
      run(createWrapArgs(getReferenceServerArgs('memory'))),
    ]);
    expect(relayed).toEqual(direct);
    expect(relayed[0].tools).toHaveLength(steps.length);
    expect(relayed.at(-1).structuredContent.entities).toHaveLength(299);
  },
);

test('the 2026-07-28 revision works without initialize: views, follow-ups and a round trip for input', async () => {
  const client = createModernClient({ elicitation: { form: {} } });
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { pier: 'the chosen pier' } }));
  await connectForTest(client, createWrapArgs([getSupportPath('modern-server.ts')]));
  const call = (name: string, args: object) => client.callTool({ name, arguments: args });
  expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');

  expect((await call('list_parcels', { count: 2, intent: 'any' })).structuredContent).toHaveLength(2);
  const view = await call('list_parcels', { count: 3000, intent: ZEPPELIN_INTENT });
  expect(getResultText(view)).toContain('pier nine');
  expect(JSON.stringify(view).length).toBeLessThan(8000);
  expect(
    getResultText(
      await call('winnow_query', {
        handle: findHandle(getResultText(view)),
        sql: 'SELECT * FROM result WHERE id = 96',
      }),
    ),
  ).toContain('user96');
  const searchText = getResultText(await call('search_parcels', { count: 3000, intent: ZEPPELIN_INTENT }));
  expect([searchText.includes('the chosen pier'), searchText.length < 8000]).toEqual([true, true]);
});
