import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { CLIENTS } from '../../../src-core/clients/catalog.ts';
import { updateSettings } from '../../../src-core/store/settings-update.ts';
import { getClosedPortUrl } from '../../providers/mock-servers.ts';
import { projectRoot, createTempDirectory } from '../../support/paths.ts';
import { getServerScriptPath } from '../../upstreams/support/everything.ts';

const helpdesk = join(import.meta.dirname, 'helpdesk-server.ts');

export const SERVERS = {
  helpdesk: { command: process.execPath, args: [helpdesk], env: { HELPDESK_TEAM: 'support' } },
  filesystem: { command: process.execPath, args: [getServerScriptPath('filesystem'), projectRoot] },
  memory: { command: process.execPath, args: [getServerScriptPath('memory')] },
  calendar: { command: process.execPath, args: [helpdesk, 'broken'] },
};

export const CHARGED_TWICE = { intent: 'Why was a customer charged twice? | duplicate payment refund invoice' };

export type User = Awaited<ReturnType<typeof createUser>>;

/** Creates a home directory with a Claude Desktop config file. Every URL in its environment is a closed loopback port. */
export async function createUser(mcpServers: object = { helpdesk: SERVERS.helpdesk }) {
  const home = join(createTempDirectory(), 'a home');
  const winnowHome = join(home, '.winnow');
  const closedPortUrl = await getClosedPortUrl();
  const system = ['DISPLAY', 'PATH', 'SystemRoot', 'TEMP'].filter((name) => process.env[name]);
  const env: Record<string, string> = {
    ...Object.fromEntries(system.map((name) => [name, process.env[name]!])),
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, 'AppData', 'Roaming'),
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    WINNOW_HOME: winnowHome,
    LANG: 'C.UTF-8',
    DBUS_SESSION_BUS_ADDRESS: 'disabled:',
    DBUS_SYSTEM_BUS_ADDRESS: 'disabled:',
    HF_HUB_OFFLINE: '1',
    HF_ENDPOINT: closedPortUrl,
    OLLAMA_HOST: closedPortUrl,
    WINNOW_LLM_SERVERS: closedPortUrl,
  };
  const getConfigPath = (client: keyof typeof CLIENTS) =>
    CLIENTS[client].getConfigPath({ platform: process.platform, userHome: home, winnowHome, env });
  const configFile = getConfigPath('claude-desktop');
  const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
  function writeFile(path: string, text: string) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  const originalConfig = `${JSON.stringify({ globalShortcut: 'Alt+Space', mcpServers }, null, '\t')}\n`;
  writeFile(configFile, originalConfig);

  return {
    home,
    winnowHome,
    env,
    configFile,
    originalConfig,
    getConfigPath,
    writeFile,
    readConfig: () => readJson(configFile),
    readSettings: () => readJson(join(winnowHome, 'config.json')),
    setSettings: (patch: Record<string, unknown>) => updateSettings(winnowHome, patch),

    /** Starts a config entry as Claude Desktop does, with a minimal environment whose PATH has no Node. */
    async startEntry(name: string, clientName = 'claude-ai') {
      const entry = readJson(configFile).mcpServers[name];
      const client = new Client({ name: clientName, version: '1' });
      const minimalEnv = { HOME: home, USERPROFILE: home, PATH: join(home, 'no programs'), ...entry.env };
      onTestFinished(() => client.close());
      await client.connect(new StdioClientTransport({ ...entry, env: minimalEnv, stderr: 'ignore' }));
      const { tools } = await client.listTools();
      return {
        tools: tools.map((tool) => tool.name),
        close: () => client.close(),
        async callTool(tool: string, input: Record<string, unknown> = {}) {
          const { content } = await client.callTool({ name: tool, arguments: input });
          return (content as { text: string }[]).map(({ text }) => text).join('\n');
        },
      };
    },
  };
}
