import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS, getRule } from '../../src-core/api/settings.ts';
import { createSettingsReader, readSettings, getSettingsPath } from '../../src-core/store/settings-file.ts';
import { updateSettings } from '../../src-core/store/settings-update.ts';
import { createTempDirectory } from '../support/paths.ts';

const CLEAN = '{\n  "tokenThreshold": 50,\n  "servers": { "Büro": { "filter": false } }\n}\n';
const FAIL_CLOSED = { isFailClosed: true, filteringEnabled: false, llmProvider: 'embedded' };

function createHome(content: string | Buffer) {
  const home = createTempDirectory();
  writeFileSync(getSettingsPath(home), content);
  return home;
}

const parseContent = (content: string | Buffer) => readSettings(createHome(content));

describe('reading', () => {
  test('returns the defaults when the file does not exist', () => {
    expect(readSettings(createTempDirectory())).toEqual({ settings: DEFAULT_SETTINGS, problems: [] });
  });

  test.each([
    ['comments', `// first\n${CLEAN.replace('50,', '50, /* second */')}`],
    ['trailing commas', CLEAN.replace('false } }', 'false, }, },')],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['a UTF-8 BOM', `\ufeff${CLEAN}`],
    ['UTF-16LE', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
  ])('accepts a file with %s', (_, content) => {
    const settings = { ...DEFAULT_SETTINGS, tokenThreshold: 50, servers: { Büro: { filter: false } } };
    expect(parseContent(content)).toEqual({ settings, problems: [] });
  });

  test('uses the default for an invalid setting that protects nothing, and applies the others', () => {
    const { settings, problems } = parseContent(
      '{"tokenThreshold":"many","filterCacheTtl":5,\n"llmConfig":{"timeoutMs":-1,"model":"m"},\n"typo":1}',
    );
    expect(problems).toMatchObject([
      { setting: 'tokenThreshold', line: 1, fallback: 'default' },
      { setting: 'llmConfig.timeoutMs', line: 2, fallback: 'default' },
      { setting: 'typo', line: 3, fallback: 'ignore' },
    ]);
    const llmConfig = { ...DEFAULT_SETTINGS.llmConfig, model: 'm' };
    expect(settings).toEqual({ ...DEFAULT_SETTINGS, filterCacheTtl: 5, llmConfig });
  });
});

describe('failing closed', () => {
  test.each([
    ['a missing comma', CLEAN.replace('50,', '50'), 3],
    ['a syntax error after CRLF line ends', '{\r\n\r\n  filter: false }', 3],
    ['no content', '\ufeff\r\n', 1],
    ['only a comment', '// rules follow', 1],
    ['an array as its root', '\n[]', 2],
    ['null as its root', 'null', 1],
    ['Latin-1 bytes', Buffer.from(CLEAN, 'latin1'), 3],
    ['filteringEnabled as a string', '{"llmProvider":"ollama",\n"filteringEnabled":"false"}', 2],
    ['pausedUntil as a date', '{"pausedUntil":"2099-01-01"}', 1],
    ['servers as an array', '{"tokenThreshold":"many",\n"servers":[{"name":"a","filter":false}]}', 2],
    ['a duplicate servers key', '{"servers":{"a":{"filter":false}},\n"servers":{}}', 2],
    ['a misspelled servers key', '{"Server":{"a":{"filter":false}}}', 1],
    ['a misspelled filteringEnabled key', '{"filterEnabled":false}', 1],
    ['a dotted key', '{"servers.a.filter":false}', 1],
    ['a rule without a server', '{"servers":{"filter":false}}', 1],
    ['rules inside llmConfig', '{"llmConfig":{\n"servers":{"a":{"filter":false}}}}', 2],
  ])('disables filtering and reports the line of a file with %s', (_, content, line) => {
    const { settings, problems } = parseContent(content);
    expect(settings).toMatchObject(FAIL_CLOSED);
    expect(problems[0]).toMatchObject({ fallback: 'pass-all', line });
  });

  test('disables filtering for every prefix of a file that is being written', () => {
    const home = createTempDirectory();
    const getSettings = createSettingsReader(home);
    for (let length = 0; length <= CLEAN.lastIndexOf('}'); length++) {
      writeFileSync(getSettingsPath(home), CLEAN.slice(0, length));
      expect(getSettings().settings).toMatchObject({ ...FAIL_CLOSED, embeddedModel: false });
    }
    writeFileSync(getSettingsPath(home), CLEAN);
    expect(getSettings().settings).toEqual(parseContent(CLEAN).settings);
  });

  test.each<[string, (path: string) => void]>([
    ['a directory', (path) => mkdirSync(path)],
    ['a dangling symbolic link', (path) => symlinkSync(join(path, '..', 'absent'), path)],
  ])('disables filtering when config.json is %s', (_, createEntry) => {
    const home = createTempDirectory();
    createEntry(getSettingsPath(home));
    expect(readSettings(home).settings).toMatchObject(FAIL_CLOSED);
  });

  test.each([
    '"a":{"filter":"false"}',
    '"a":{"filter":0,"tools":{"t":{"filter":true}}}',
    '"a":{"Filter":false}',
    '"a":{"filter":false,"narrowQueries":"yes"}',
    '"a":{"filter":false,"filter":true}',
    '"a":{"filter":false},"a":{"narrowQueries":true}',
    '"a":false',
    '"a":{"tools":["t"]}',
    '"a":{"tools":{"filter":false}}',
  ])('disables filtering for only the server with the invalid rules %s', (rules) => {
    const { settings } = parseContent(`{"servers":{${rules},"b":{"filter":true}}}`);
    const servers = {
      a: { filter: false, narrowQueries: false, tools: {}, hasInvalidRules: true },
      b: { filter: true },
    };
    expect(settings).toEqual({ ...DEFAULT_SETTINGS, servers });
  });

  test.each(['"t.x":{"filter":"no"}', '"t.x":false', '"t.x":{"filter":false},"t.x":{}'])(
    'disables filtering for only the tool with the invalid rules %s',
    (rules) => {
      const { settings } = parseContent(`{"servers":{"a":{"filter":true,"tools":{${rules}}}}}`);
      expect(['t.x', 'other'].map((tool) => getRule(settings, 'a', tool, 'filter'))).toEqual([false, true]);
    },
  );

  test.each([
    ['"llmConfig":{"endpoint":"gpu-box:8000"}', { llmProvider: 'embedded' }],
    ['"llmConfig":{"endpont":"http://gpu-box"}', { llmProvider: 'embedded' }],
    ['"embeddedModel":"false"', { llmProvider: 'vllm', embeddedModel: false }],
  ])('disables only the model that %s configures', (member, expected) => {
    expect(parseContent(`{"llmProvider":"vllm",${member}}`).settings).toEqual({ ...DEFAULT_SETTINGS, ...expected });
  });
});

describe('updating', () => {
  test('keeps the keys that the patch omits, and applies to the next read', () => {
    const home = createHome('{"later":true,"servers":{"a":{"filter":false}}}');
    const getSettings = createSettingsReader(home);
    expect(getRule(getSettings().settings, 'a', 't', 'filter')).toBe(false);
    updateSettings(home, { servers: { a: { tools: { t: { filter: true } } } } });
    expect(getRule(getSettings().settings, 'a', 't', 'filter')).toBe(true);
    expect(getRule(getSettings().settings, 'a', 'other', 'filter')).toBe(false);
    updateSettings(home, { servers: { a: null } });
    expect(JSON.parse(readFileSync(getSettingsPath(home), 'utf8'))).toEqual({ version: 1, later: true, servers: {} });
  });

  test('keeps comments, indentation and line ends, and writes UTF-16 back as UTF-8', () => {
    const joinLines = (...lines: string[]) => ['// header', '{', ...lines, '}', ''].join('\r\n');
    const original = joinLines(
      '\t"tokenThreshold": 50, // für Zoë',
      '\t// about the pause',
      '\t"pausedUntil": 7,',
      '\t"retentionDays": 3, // short',
    );
    const home = createHome(Buffer.from(`\ufeff${original}`, 'utf16le'));
    updateSettings(home, { tokenThreshold: 60, pausedUntil: null, embeddedModel: false });
    expect(readFileSync(getSettingsPath(home), 'utf8')).toBe(
      joinLines(
        '\t"version": 1,',
        '\t"embeddedModel": false,',
        '\t"tokenThreshold": 60, // für Zoë',
        '\t// about the pause',
        '\t"retentionDays": 3, // short',
      ),
    );
  });

  test.each([
    ['{"version":1,"pausedUntil":7}', '{"version":1}'],
    ['{"pausedUntil":7 /* a, b */,"version":1}', '{ /* a, b */"version":1}'],
    ['{"version":1, // a\n"pausedUntil":7\n}', '{"version":1 // a\n}'],
  ])('removes only the property and one comma from %j', (original, expected) => {
    const home = createHome(original);
    updateSettings(home, { pausedUntil: null });
    expect(readFileSync(getSettingsPath(home), 'utf8')).toBe(expected);
  });

  test('replaces an invalid value', () => {
    const home = createHome('{"filteringEnabled":"false","servers":null}');
    const patch = { filteringEnabled: true, servers: { a: { filter: false } } };
    expect(updateSettings(home, patch)).toEqual({ ...DEFAULT_SETTINGS, ...patch });
  });

  test('throws for an invalid value in the patch', () => {
    expect(() => updateSettings(createTempDirectory(), { tokenThreshold: -1 })).toThrow('tokenThreshold must be');
  });

  test.each([
    ['{\n"tokenThreshold": ', 2],
    ['', 1],
    ['[]', 1],
    ['{\n"servers":[{"filter":false}]}', 2],
    ['{"servers":{"a":{},\n"a":{"filter":false}}}', 2],
    ['{\n\n"filteringEnabled":"no"}', 3],
  ])('throws with the line number and does not overwrite %j', (content, line) => {
    const home = createHome(content);
    expect(() => updateSettings(home, { servers: { a: { filter: true } } })).toThrow(`line ${line}:`);
    expect(readFileSync(getSettingsPath(home), 'utf8')).toBe(content);
  });
});
