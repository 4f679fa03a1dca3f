// The real Gemini CLI, against a mock of the Gemini API.
import { GEMINI_SETTINGS, geminiScript, startGeminiMock } from '../../support/gemini-mock.ts';
import type { ClientLaunch, Conversation } from './conversation.ts';

export async function prepareGeminiCli(conversation: Conversation): Promise<ClientLaunch> {
  const mock = await startGeminiMock(async ({ tools, toolResults }) => {
    // A request without tools is auxiliary, such as one for loop detection.
    if (tools.length === 0) return { text: '{}' };
    const { output, error } = toolResults.at(-1)?.response ?? {};
    const reply = await conversation.handleRequest({ loadedTools: tools, toolOutput: output ?? error ?? '' });
    if ('script' in reply) throw new Error('Gemini CLI has no code mode.');
    return 'tool' in reply ? { call: `mcp_${reply.server}_${reply.tool}`, args: reply.args } : reply;
  });
  return {
    command: [process.execPath, geminiScript, '-m', 'gemini-2.5-flash', '-p', 'Go'],
    env: {
      ...mock.environment,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      TEST_NODE: process.execPath,
    },
    formatConfig(servers) {
      // The comment and the variable must still work after `winnow connect` has edited the file.
      const entries = Object.entries(servers).map(([name, entry]) => [
        name,
        { ...entry, command: '${TEST_NODE}', trust: true },
      ]);
      return `// Comment\n${JSON.stringify({ ...GEMINI_SETTINGS, mcpServers: Object.fromEntries(entries) }, null, 2)}`;
    },
    closeMock: mock.close,
  };
}
