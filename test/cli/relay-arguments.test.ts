import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { parseRelayArguments } from '../../src-core/cli/relay-arguments.ts';
import { winnowBin } from '../support/paths.ts';

const runWinnow = (line: string) => spawnSync(process.execPath, [winnowBin, ...line.split(' ')], { encoding: 'utf8' });

test.each([
  ['--name mine -- npx thing', 'mine'],
  ['-- npx -y @modelcontextprotocol/server-filesystem@1.2 /data', 'filesystem'],
  ['-- npx @playwright/mcp@latest', 'playwright'],
  ['-- uvx mcp-server-git', 'git'],
  ['-- /usr/bin/node /opt/weather/dist/index.js', 'weather'],
  ['-- docker run -i -e TOKEN example.test/github/github-mcp-server', 'github'],
  ['--url https://mcp.example.test/mcp', 'mcp.example.test'],
  ['--mcpd --home /data', 'mcpd'],
])('%s is named %s', (line, name) => {
  expect(parseRelayArguments(line.split(' ')).name).toBe(name);
});

test('passes every argument after -- to the server', () => {
  const args = ['--url', '', '--', '--help'];
  expect(parseRelayArguments(['--', 'run', ...args]).server).toEqual({ kind: 'command', command: 'run', args });
});

test.each([
  ['wrap', 'Name one server'],
  ['bridge --url http://127.0.0.1:1 -- node', 'Name one server'],
  ['wrap npx thing', 'goes after --'],
  ['wrap --nmae x -- node', '--nmae'],
  ['wrap --header a:b -- node', '--header goes with'],
  ['wrap --mcpd', 'mcpdUrl'],
  ['wrpa', 'wrap'],
])('winnow %s exits with 1 and no stack trace', (line, cause) => {
  const { status, stdout, stderr } = runWinnow(line);
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('help lists every command, and every option of a relay', () => {
  const { stdout } = runWinnow('--help');
  for (const name of ['wrap', 'bridge', 'filter', 'stats', 'connect', 'doctor', 'login'])
    expect(stdout).toContain(name);
  expect(runWinnow('bridge --help').stdout).toMatch(/--name.*--url.*--mcpd.*--header.*--home/s);
});
