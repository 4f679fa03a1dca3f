// The real Codex, against a mock of OpenAI's Responses API.
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { sendEvents, sendJson, startJsonServer } from '../../support/json-server.ts';
import type { ClientLaunch, Conversation, ModelReply } from './conversation.ts';
import { clientsDirectory } from './versions.ts';

/** A bundled model that calls tools only from scripts. */
export const CODE_MODE_MODEL = 'gpt-6.2-sol';

function createOutputItem(reply: ModelReply, model: string): object {
  if ('text' in reply) return { type: 'message', role: 'assistant', content: [{ type: 'output_text', ...reply }] };
  const call_id = crypto.randomUUID();
  if ('script' in reply) return { type: 'custom_tool_call', call_id, name: 'exec', input: reply.script };

  const [namespace, args] = [`mcp__${reply.server}`, JSON.stringify(reply.args)];
  if (model !== CODE_MODE_MODEL)
    return { type: 'function_call', call_id, namespace, name: reply.tool, arguments: args };
  const script = `for (const block of (await tools.${namespace}__${reply.tool}(${args})).content) text(block.text);`;
  return createOutputItem({ script }, model);
}

export async function prepareCodex(model: string, conversation: Conversation): Promise<ClientLaunch> {
  const mock = await startJsonServer(async ({ path, body }, response) => {
    if (!path.startsWith('/responses')) return sendJson(response, 404, {});
    const output = body.input.findLast(({ type }: any) => type?.endsWith('_call_output'))?.output ?? '';
    const reply = await conversation.handleRequest({
      loadedTools: (body.tools ?? []).flatMap((tool: any) => tool.tools ?? tool).map(({ name }: any) => name),
      toolOutput: typeof output === 'string' ? output : output.map(({ text }: any) => text).join('\n'),
    });
    sendEvents(response, [
      { type: 'response.output_item.done', item: createOutputItem(reply, model) },
      { type: 'response.completed', response: { id: crypto.randomUUID() } },
    ]);
  });
  const settings = {
    model,
    model_provider: 'mock',
    model_providers: { mock: { name: 'mock', base_url: mock.url, wire_api: 'responses' } },
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    features: { plugins: false, apps: false, statsig_gates: false, daemon_auto_start: false, daemon_updates: false },
  };
  const entrySettings = { required: true, startup_timeout_sec: 60, default_tools_approval_mode: 'approve' };
  const script = join(clientsDirectory, 'node_modules/@openai/codex/bin/codex.js');
  return {
    command: [process.execPath, script, 'exec', '--skip-git-repo-check', 'Go'],
    env: {},
    formatConfig(servers) {
      const entries = Object.entries(servers).map(([name, entry]) => [name, { ...entry, ...entrySettings }]);
      return `# Comment\n${stringify({ ...settings, mcp_servers: Object.fromEntries(entries) })}`;
    },
    closeMock: () => mock.close(),
  };
}
