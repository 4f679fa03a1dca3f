import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { CLIENT_IDS, type ClientId } from '../../src-core/api/clients.ts';
import { CLIENTS } from '../../src-core/clients/catalog.ts';
import { applyChange, getClientStatus } from '../../src-core/clients/index.ts';
import { getLauncherPath } from '../../src-core/clients/launcher/launcher.ts';
import { createInstalledHost, writeConfig } from './host.ts';

const createJsonSample = (key: string) => `// My servers
{
  "big": 12345678901234567890,
  "${key}": { // by name
    "files": {
      "command": "\\u006epx", // from npm
      "args": [
        // keep -y
        "-y",
        "server", /* the directory */ "\${HOME}/Ünï 😀",
      ],
      "env": { "TOKEN": "\${input:token}" },
    },
    "no args": { "command": "solo" },
    "last": {
      "env": {},
      "command" : "C:\\\\bin\\\\last.exe" // no comma here
    },
    "empty": { "args": [ ], "command": "empty" },
    "port": { "command": "serve", "args": ["--port",3000] }
    // "old": { "command": "gone" }
  },
}
`;

const TOML_SAMPLE = `# My servers
model = "x"
big = 9007199254740993

[mcp_servers]
"no args" = { command = "solo" }
empty.args = [ ]
empty.command = "empty"

[mcp_servers.files] # by name
command = "npx" # from npm
args = [
  # keep -y
  "-y",
  """server""", '\${HOME}/Ünï 😀',
]

[mcp_servers.files.env]
TOKEN = "\${input:token}"

[[profiles.list]]
command = "not a server"

[mcp_servers.port]
command="serve"
args=["--port",3000]

[mcp_servers.last]
  'command' = 'C:\\bin\\last.exe' # no comma here
`;

const FILE_VARIANTS: Record<string, (text: string) => string> = {
  'as typed': (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  BOM: (text) => `\uFEFF${text}`,
  tabs: (text) => text.replace(/^ +/gm, (spaces) => '\t'.repeat(spaces.length / 2)),
  'no final line end': (text) => text.trimEnd(),
};

const remote = { name: 'docs', kind: 'url', url: 'https://docs.example/mcp' } as const;
const readText = (file: string) => readFileSync(file, 'utf8');
const parseConfig = (id: ClientId, text: string): any =>
  id === 'codex'
    ? parseToml(text.replace('\uFEFF', ''), { integersAsBigInt: 'asNeeded' })
    : parseJsonc(text.replace('\uFEFF', ''));

describe.each(CLIENT_IDS)('%s', (id) => {
  const { serversKey } = CLIENTS[id];
  const sample = id === 'codex' ? TOML_SAMPLE : createJsonSample(serversKey);

  test.each(Object.keys(FILE_VARIANTS))('connects a file saved %s, and restores it byte for byte', async (variant) => {
    const host = await createInstalledHost();
    const original = FILE_VARIANTS[variant]!(sample);
    const file = writeConfig(host, id, original);

    expect((await applyChange(host, id, { type: 'connect' })).changes).toHaveLength(5);
    const connected = readText(file);
    const servers = parseConfig(id, connected)[serversKey];
    expect(servers.files).toEqual({
      command: getLauncherPath(host),
      args: ['--name', 'files', '--', 'npx', '-y', 'server', '${HOME}/Ünï 😀'],
      env: { TOKEN: '${input:token}' },
    });
    expect(servers.last.args).toEqual(['--name=last', '--', 'C:\\bin\\last.exe']);
    for (const comment of ['My servers', 'from npm', 'keep -y', 'no comma here']) expect(connected).toContain(comment);
    expect(/(?<!\r)\n/.test(connected)).toBe(variant !== 'CRLF');
    expect(getClientStatus(host, id).state).toBe('connected');

    expect(await applyChange(host, id, { type: 'connect' })).toEqual({ client: id, file, changes: [], skipped: [] });
    expect(readText(file)).toBe(connected);

    await applyChange(host, id, { type: 'add-remote', server: remote });
    expect(parseConfig(id, readText(file))[serversKey].docs.args).toEqual(['--name', 'docs', '--url', remote.url]);
    expect(/(?<!\r)\n/.test(readText(file))).toBe(variant !== 'CRLF');
    await applyChange(host, id, { type: 'remove-remote', name: 'docs' });
    expect(readText(file)).toBe(connected);

    await applyChange(host, id, { type: 'disconnect' });
    expect(readText(file)).toBe(original);
  });

  const blanks =
    id === 'codex' ? ['# nothing', '[mcp_servers]\n'] : ['// nothing', '{}', `{"${serversKey}":{}}`, '{ // c\n}'];
  test.each(['', ' \r\n', '\uFEFF', ...blanks])('does not modify %j, and can add a server to it', async (original) => {
    const host = await createInstalledHost();
    const file = writeConfig(host, id, original);
    await applyChange(host, id, { type: 'connect' });
    await applyChange(host, id, { type: 'disconnect' });
    expect(readText(file)).toBe(original);

    await applyChange(host, id, { type: 'add-remote', server: remote });
    expect(getClientStatus(host, id).entries).toMatchObject([
      { name: 'docs', kind: 'url', target: remote.url, state: 'connected' },
    ]);
    await applyChange(host, id, { type: 'remove-remote', name: 'docs' });
    expect(getClientStatus(host, id)).toMatchObject({ state: 'no-servers', entries: [] });
  });
});

test('round-trips arbitrary names, arguments and indents byte for byte', { tags: 'slow' }, async () => {
  const host = await createInstalledHost();
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('--', '--name', '--name=x', '//', '__proto__', ',', ']'),
  );
  const entry = fc.record(
    { args: fc.array(text), command: fc.constantFrom('a', '--', 'b c'), note: text },
    { requiredKeys: ['command'] },
  );
  const property = fc.asyncProperty(
    fc.dictionary(text, entry),
    fc.constantFrom('', ' ', '\t', '    '),
    async (servers, indent) => {
      const original = JSON.stringify({ mcpServers: servers }, null, indent);
      const file = writeConfig(host, 'claude-desktop', original);
      await applyChange(host, 'claude-desktop', { type: 'connect' });
      for (const [name, { command, args = [] }] of Object.entries(servers)) {
        expect(JSON.parse(readText(file)).mcpServers[name].args.slice(-args.length - 2)).toEqual([
          '--',
          command,
          ...args,
        ]);
      }
      await applyChange(host, 'claude-desktop', { type: 'disconnect' });
      expect(readText(file)).toBe(original);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 150 });
});
