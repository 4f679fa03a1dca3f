import { describe, expect, test, vi } from 'vitest';
import { computeAlerts } from '../../electron/alerts.ts';
import { computeAttachments } from '../../electron/attachments.ts';
import { formatAutostartEntry } from '../../electron/autostart-entry.ts';
import { createQueryInvalidator } from '../../electron/query-invalidation.ts';
import { createServerViews, trackServers } from '../../electron/server-views.ts';
import { createTrayContent } from '../../electron/tray-menu.ts';
import { TEST_CLIENT_NAME } from '../../src-core/api/clients.ts';
import { formatProblem } from '../../src-core/api/settings-check.ts';
import { parseSettings } from '../../src-core/store/settings-file.ts';

const createClient = (id: string, servers: Record<string, string>, rest = {}): any => ({
  id,
  name: id,
  entries: Object.entries(servers).map(([name, state]) => ({ id: name, name, state })),
  ...rest,
});
const createBridge = (server: string, name?: string, compatible = true): any => ({
  compatible,
  report: { server, client: name, state: 'running' },
});

describe('computeAttachments', () => {
  const clients = [
    createClient('claude-desktop', { a: 'connected', b: 'connected' }),
    createClient('cursor', { a: 'connected' }),
  ];

  test.each([
    ["the client's name", createBridge('a', 'claude-ai'), ['a'], []],
    ["the name of Claude Desktop's second process", createBridge('a', 'local-agent-mode-cursor'), ['a'], []],
    ["another client's name", createBridge('a', 'cursor-vscode'), [], ['a']],
    ['an unknown name, for a server that one client has', createBridge('b', 'new-name'), ['b'], []],
    ['an unknown name, for a server that two have', createBridge('a', 'new-name'), [], []],
    ['TEST_CLIENT_NAME', createBridge('b', TEST_CLIENT_NAME), [], []],
    ['no name yet', createBridge('b'), [], []],
  ])('attributes a bridge with %s', (_, attached, claude, cursor) => {
    expect(computeAttachments({}, clients, [attached])).toEqual({ 'claude-desktop': claude, cursor });
  });

  test('keeps an attachment without a bridge, and removes it when the entry is not connected', () => {
    const now = [createClient('claude-desktop', { a: 'connected', b: 'reverted' })];
    expect(computeAttachments({ 'claude-desktop': ['a', 'b'] }, now, [])).toEqual({ 'claude-desktop': ['a'] });
  });
});

describe('computeAlerts', () => {
  const healthy = { errors: [], settingProblems: [], clients: [], serverRecords: [], bridges: [], llm: undefined };
  const serverRecords: any = [{ server: 'a', lastError: { message: 'No token', time: 1 }, tools: [] }];

  test("reports a server's error only while it is connected and not running", () => {
    const connected = { ...healthy, serverRecords, clients: [createClient('cursor', { a: 'connected' })] };
    expect(computeAlerts(connected)).toEqual([{ screen: 'servers', message: expect.stringContaining('server a') }]);
    expect(computeAlerts({ ...connected, bridges: [createBridge('a', 'cursor')] })).toEqual([]);
    expect(computeAlerts({ ...connected, clients: [createClient('cursor', { a: 'not-connected' })] })).toEqual([]);
  });

  test('reports an unreadable file only for a client that Winnow has changed', () => {
    const createUnreadableClients = (changedAt?: number) => [
      createClient('cursor', {}, { state: 'unreadable', changedAt }),
    ];
    expect(computeAlerts({ ...healthy, clients: createUnreadableClients() })).toEqual([]);
    expect(computeAlerts({ ...healthy, clients: createUnreadableClients(1) })).toHaveLength(1);
  });

  test('the tray shows the line of a syntax error in config.json', () => {
    const { settings, problems } = parseSettings('{\n  "servers": ]\n}');
    const alerts = computeAlerts({ ...healthy, settingProblems: problems.map(formatProblem) });
    const { icon, tooltip, menu } = createTrayContent({ settings, filtering: false, alerts } as any, 0, {} as any);
    expect(icon).toBe('attention');
    expect(tooltip).toContain('line 2');
    expect(menu.filter(({ label }) => label?.includes('line 2'))).toHaveLength(1);
  });

  test('reports an incompatible bridge', () => {
    expect(computeAlerts({ ...healthy, bridges: [createBridge('a', 'cursor', false)] })[0].message).toContain(
      'Restart',
    );
  });
});

test('lists a server of `winnow wrap`, and omits one that was only tested', () => {
  const serverRecords: any = [{ server: 'tested' }, { server: 'wrapped', lastUsed: Date.now() }];
  const views = createServerViews({
    clients: [],
    serverRecords,
    bridges: [createBridge('tested', TEST_CLIENT_NAME), createBridge('nameless')],
    usage: [],
  });
  expect(views.map(({ name }) => name)).toEqual(['wrapped']);
});

test('omits a server without an entry after its removal or 30 idle days, until it is used again', () => {
  const now = Date.now();
  const removedAt = now - 60_000;
  const whileListed = trackServers([], [createClient('cursor', { a: 'connected' })], []);
  const whileRunning = trackServers(whileListed, [], [createBridge('a', 'cursor')], removedAt - 60_000);
  const trackedServers = trackServers(whileRunning, [], [], removedAt);
  const isListed = (server: string, lastUsed: number) =>
    createServerViews({
      clients: [],
      serverRecords: [{ server, lastUsed } as any],
      bridges: [],
      usage: [],
      trackedServers,
    }).length > 0;
  expect([isListed('a', removedAt + 100), isListed('a', now)]).toEqual([false, true]);
  expect([isListed('b', now - 31 * 86_400_000), isListed('b', removedAt)]).toEqual([false, true]);
});

test('batches a burst of invalidations, sends the last one, and leaves no timer', () => {
  vi.useFakeTimers();
  const sent: string[] = [];
  const invalidateQueries = createQueryInvalidator((event: any) => sent.push(event.requests.join()));
  for (let call = 0; call < 1000; call++) invalidateQueries(['listActivity', 'getSavings']);
  invalidateQueries(['getStatus']);
  vi.runAllTimers();
  vi.useRealTimers();
  expect(sent).toEqual(['getSavings', 'listActivity', 'listActivity,getStatus', 'getSavings']);
});

test('escapes quotes, % and $ in the autostart entry', () => {
  expect(formatAutostartEntry(['/opt/My "Apps" 100% $HOME/winnow', '--hidden'])).toContain(
    String.raw`Exec="/opt/My \\"Apps\\" 100%% \\$HOME/winnow" "--hidden"`,
  );
});
