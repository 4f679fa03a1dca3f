import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { ANSWER, INTENT, PARCELS, createParcels, startEngine, listStoredNames } from '../engine-server/harness.ts';
import { createTempDirectory, winnowBin } from '../support/paths.ts';

const CSV = [
  'id;depot;note',
  ...createParcels(300, `${ANSWER} – 5 € für Zoë`).map((row) => Object.values(row).join(';')),
];
const WINDOWS_CSV = `${CSV.join('\r\n')}\r\n`;
const ANSI_CSV = Buffer.from(WINDOWS_CSV.replace('–', '\x96').replace('€', '\x80'), 'latin1');

function createCli() {
  const home = createTempDirectory();
  const options = { env: { WINNOW_HOME: home }, reject: false, stripFinalNewline: false } as const;
  const runWinnow = (args: string[], input: string | Buffer = '') =>
    execa(process.execPath, [winnowBin, ...args], { ...options, input });
  const runInShell = (script: string, ...args: string[]) =>
    execa('sh', ['-c', script, 'sh', process.execPath, winnowBin, ...args], options);
  return { home, runWinnow, runInShell };
}

function createInputFile(content: string | Buffer, name = 'my parcels.json') {
  const path = join(createTempDirectory(), name);
  writeFileSync(path, content);
  return path;
}

test('filter prints a view, query reads the original, and neither is logged', async () => {
  const { runWinnow } = createCli();
  const { stdout, stderr } = await runWinnow(['filter', createInputFile(PARCELS), '--intent', INTENT]);
  expect(stdout).toContain(ANSWER);
  expect(stdout.length).toBeLessThan(PARCELS.length / 4);
  expect(stderr).toBe('');
  const [handle] = /wn_\w{8}/.exec(stdout)!;
  expect((await runWinnow(['query', handle, '--page', '1'])).stdout).toBe(PARCELS);
  const sql = "SELECT count(*) FROM result WHERE depot = 'Graz'";
  expect((await runWinnow(['query', handle, '--sql', sql])).stdout).toMatch(/\n100\n$/);
  const filterArguments = ['filter', createInputFile(PARCELS), '--intent', `Parcels in Graz\n${sql}`];
  expect((await runWinnow(filterArguments)).stdout).toMatch(/\n100\n$/);
  expect((await runWinnow(['stats'])).stdout).toContain('no calls');
});

test.each(['', 'no line end', '{"a": 1}\r\n'])('prints the short input %j unchanged', async (input) => {
  expect(await createCli().runWinnow(['filter', '-i', 'a'], input)).toMatchObject({ stdout: input, exitCode: 0 });
});

test.each([
  ['UTF-8 with a byte order mark', Buffer.from(`\ufeff${WINDOWS_CSV}`), []],
  ['UTF-16LE', Buffer.from(`\ufeff${WINDOWS_CSV}`, 'utf16le'), []],
  ['UTF-16BE', Buffer.from(`\ufeff${WINDOWS_CSV}`, 'utf16le').swap16(), []],
  ['a named code page', ANSI_CSV, ['--encoding', 'windows-1252']],
])('decodes a CSV file in %s', async (_, bytes, options) => {
  const { stdout, stderr } = await createCli().runWinnow([
    'filter',
    createInputFile(bytes, 'a.csv'),
    '-i',
    INTENT,
    ...options,
  ]);
  expect(stdout).toContain(`${ANSWER} – 5 € für Zoë`);
  expect(stderr).toBe('');
});

test('rejects invalid UTF-8 with an error that suggests --encoding', async () => {
  const { stdout, stderr, exitCode } = await createCli().runWinnow(['filter', '-i', INTENT], ANSI_CSV);
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 1 });
  expect(stderr).toMatch(/not valid utf-8.*--encoding windows-1252/);
});

test('replaces an invalid byte with --replace-invalid, and accepts a literal U+FFFD', async () => {
  const { runWinnow } = createCli();
  expect((await runWinnow(['filter', '--replace-invalid'], Buffer.of(0x61, 0xc3))).stdout).toBe('a\ufffd');
  expect(await runWinnow(['filter'], 'a\ufffd')).toMatchObject({ stdout: 'a\ufffd', stderr: '' });
});

test.each<[string, () => string[]]>([
  ['there is no such file', () => ['filter', join(createTempDirectory(), 'absent')]],
  ['it is a folder', () => ['filter', createTempDirectory()]],
  [
    'is not text: it holds NUL bytes',
    () => ['filter', createInputFile(Buffer.from('504b03041400000008', 'hex'), 'a.xlsx')],
  ],
  ['"klingon" is not an encoding', () => ['filter', '--encoding', 'klingon']],
  ['No result is stored as wn_00000000', () => ['query', 'wn_00000000']],
  ['must be a whole number', () => ['stats', '--days', '0']],
  [
    'over the limit of 500 MB',
    () => {
      const path = createInputFile('');
      truncateSync(path, 501 * 2 ** 20);
      return ['filter', path];
    },
  ],
])('exits with 1 and no stack trace: %s', async (message, args) => {
  const { stdout, stderr, exitCode } = await createCli().runWinnow(args());
  expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 1 });
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('reports an invalid tokenThreshold and filters with the default', async () => {
  const { runWinnow, home } = createCli();
  writeFileSync(join(home, 'config.json'), '{"tokenThreshold":"many"}');
  const { stdout, stderr } = await runWinnow(['filter', '-i', INTENT], PARCELS);
  expect(stdout).toContain(ANSWER);
  expect(stderr).toContain('tokenThreshold must be');
});

describe.skipIf(process.platform === 'win32')('in a shell', () => {
  test('prints the whole input and leaves no draft when the disk is full', async () => {
    const { runInShell, home } = createCli();
    const { stdout, stderr } = await runInShell(
      'ulimit -f 8; exec "$@"',
      'filter',
      createInputFile(PARCELS),
      '-i',
      INTENT,
    );
    expect(stdout).toBe(PARCELS);
    expect(stderr).toContain('cannot be stored');
    expect(listStoredNames(home)).toEqual([]);
  });

  test('ignores EPIPE from a reader that exits early', async () => {
    const path = createInputFile('A line of a long story.\n'.repeat(5500), 'story.txt');
    expect(await createCli().runInShell('"$@" | head -c 6', 'filter', path, '-i', 'all')).toMatchObject({ stderr: '' });
  });
});

test('stats prints the totals for a period, as a table or JSON', async () => {
  const { runWinnow, home } = createCli();
  const { filterToView, engine } = startEngine(undefined, home);
  await filterToView(PARCELS);
  await filterToView(PARCELS);
  const old = { time: Date.now() - 5 * 86_400_000, server: 'post', tool: 'ping\x1b[2J', characters: 40, addedMs: 1 };
  engine.reportCalls([{ ...old, decision: 'whole', reason: 'small' }]);
  const { totals } = await engine.getSavings({});

  const json = JSON.parse((await runWinnow(['stats', '--json'])).stdout);
  expect(json).toMatchObject({ ...totals, calls: 3, dollarsSaved: (totals.tokensSaved * 4) / 1e6 });
  expect(JSON.parse((await runWinnow(['stats', '--json', '--days', '2'])).stdout).calls).toBe(2);
  const { stdout } = await runWinnow(['stats']);
  expect(stdout).toMatch(new RegExp(`Tokens saved, net +${totals.tokensSaved.toLocaleString('en')}`));
  expect(stdout).toMatch(/Cache hit rate +50%/);
  expect(stdout).toContain('post / ping?[2J');
});
