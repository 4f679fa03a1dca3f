// The real Claude Code, against a mock of Anthropic's Messages API.
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer';
import { sendEvents, sendJson, startJsonServer } from '../../support/json-server.ts';
import type { ClientLaunch, Conversation, ModelReply } from './conversation.ts';
import { clientsDirectory } from './versions.ts';

/** Claude's tokenizer is not public. The mock assumes that it yields this many tokens for each o200k token. */
const TOKEN_RATIO = 1.35;

const getText = (content: any): string =>
  typeof content === 'string' ? content : content.map((block: any) => block.text ?? '').join('\n');

function createEvents(reply: ModelReply, model: string) {
  const id = crypto.randomUUID();
  const [block, delta] =
    'tool' in reply
      ? [
          { type: 'tool_use', id: `toolu_${id}`, name: `mcp__${reply.server}__${reply.tool}`, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(reply.args) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', ...reply },
        ];
  const usage = { input_tokens: 1, output_tokens: 1 };
  return [
    { type: 'message_start', message: { id, type: 'message', role: 'assistant', model, content: [], usage } },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'tool' in reply ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

export async function prepareClaudeCode(conversation: Conversation): Promise<ClientLaunch> {
  const mock = await startJsonServer(async ({ path, body }, response) => {
    if (path.startsWith('/v1/messages/count_tokens')) {
      const text = body.messages.map(({ content }: any) => getText(content)).join('\n');
      return sendJson(response, 200, { input_tokens: Math.ceil(countTokens(text) * TOKEN_RATIO) });
    }
    if (!path.startsWith('/v1/messages')) return sendJson(response, 404, {});
    // A request without tools is auxiliary, such as one for the session's title.
    if (!body.tools?.length) return sendEvents(response, createEvents({ text: 'Title' }, body.model));

    const toolResult = body.messages
      .flatMap(({ content }: any) => content)
      .findLast(({ type }: any) => type === 'tool_result');
    const reply = await conversation.handleRequest({
      loadedTools: body.tools.filter((tool: any) => !tool.defer_loading).map(({ name }: any) => name),
      toolOutput: getText(toolResult?.content ?? ''),
    });
    sendEvents(response, createEvents(reply, body.model));
  });
  const platformPackage = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;
  const program = join(clientsDirectory, 'node_modules', platformPackage, 'claude');
  return {
    command: [
      program,
      '-p',
      'Go',
      '--permission-mode',
      'default',
      '--allowedTools',
      'mcp__files,mcp__echo,mcp__direct',
    ],
    env: {
      ANTHROPIC_BASE_URL: mock.url,
      ANTHROPIC_API_KEY: 'mock-key',
      // By default the first request leaves without the tools of a server that starts slowly.
      MCP_CONNECTION_NONBLOCKING: 'false',
      CLAUDE_CODE_MCP_STARTUP_WAIT_MS: '60000',
      // Turns off telemetry, error reports and update checks.
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
    formatConfig: (mcpServers) => JSON.stringify({ mcpServers }, null, 2),
    closeMock: () => mock.close(),
  };
}
