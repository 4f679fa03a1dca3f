import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasPlaceholder } from '../../src-core/api/secret-placeholder.ts';
import { maskSecrets } from '../../src-core/masking/masker.ts';
import { SECRETLINT_RULES } from '../../src-core/masking/tokens.ts';
import {
  createRandomText,
  encodeBase64,
  hasSecretFragment,
  SECRET_GENERATORS,
  SECRET_CONTEXTS,
  wrapLines,
} from './generated-secrets.ts';

const KEY = randomBytes(32);
const PLACEHOLDER_PATTERN = /WINNOW_MASKED_\w+?_[\dA-F]{12}/g;
const random = createRandomText('masker');
const { value: token } = SECRET_GENERATORS['GitHub token'](random);
const password = `7${random(11)}`;

const maskLine = (line: string, key = KEY) => maskSecrets(Buffer.from(line), () => key).line.toString();
const maskValue = (value: unknown, key = KEY) => JSON.parse(maskLine(JSON.stringify({ value }), key)).value;
const replacePlaceholders = (text: string) => text.replaceAll(PLACEHOLDER_PATTERN, '#');

test.each(Object.entries(SECRET_GENERATORS))(
  'masks a generated %s in every context, idempotently',
  (_, generateSecret) => {
    for (const [name, [embed, decode]] of Object.entries(SECRET_CONTEXTS)) {
      const secret = generateSecret(random);
      const masked = maskValue(embed(secret.text));
      expect({ name, hasFragment: hasSecretFragment(decode(masked), secret) }).toEqual({ name, hasFragment: false });
      expect(hasPlaceholder(JSON.stringify(masked))).toBe(true);
      expect(maskValue(masked)).toBe(masked);
    }
  },
);

test('uses every rule of the preset that is not excluded for a reason', () => {
  // `gcp` reads only files, `filter-comments` lets a text disable detection, and the others have broader replacements.
  const excluded = ['basicauth', 'database-connection-string', 'filter-comments', 'gcp', 'privatekey'];
  const names = rules.map((rule: any) => rule.meta.id.replace('@secretlint/secretlint-rule-', ''));
  expect(new Set(names)).toEqual(new Set([...Object.keys(SECRETLINT_RULES), ...excluded]));
});

test('keeps every byte outside the secret', () => {
  const line = `{ "id":9007199254740993, "a":"\\u00e9\\/é\\n${token}\\t😀\\\\", "n":1.50 }`;
  expect(replacePlaceholders(maskLine(line))).toBe(line.replace(token, '#'));
});

test('returns the same buffer and needs no key when there is no secret', () => {
  const line = Buffer.from('{"text":"a\\nb"}');
  expect(maskSecrets(line, () => expect.unreachable()).line).toBe(line);
});

test('reports each kind once', () => {
  const line = Buffer.from(`token=${token} ${token} ${encodeBase64(`url: ftp://app:${password}@host`)}`);
  expect(maskSecrets(line, () => KEY).kinds).toEqual(['GitHub token', 'password']);
});

test('derives the placeholder from the secret and the key only', () => {
  const secret = `${password}é`;
  const texts = [`PASSWORD=${secret}`, `amqp://app:${secret}@host`, `{"password":"${password}\\u00e9"}`];
  expect(new Set(texts.map((text) => maskValue(text).match(PLACEHOLDER_PATTERN)[0])).size).toBe(1);
  expect(maskValue(`${texts[0]}x`)).not.toBe(maskValue(texts[0]));
  expect(maskValue(token, randomBytes(32))).not.toBe(maskValue(token));
});

test.each([
  'mysql://root:#@localhost/shop',
  'https://host/login?user=ada&password=#&next=1',
  'Server=db;Password=#;Encrypt=true',
  '<password>#</password>',
  "{'db_password': '#', 'port': 5432}",
  '- name: DB_PASSWORD\n  value: #\n',
  '{"name":"DB_PASSWORD","value":"#"}',
  'mysql --password=# shop',
  '// secretlint-disable\npassword: #',
])('masks only the password in %j', (template) => {
  expect(replacePlaceholders(maskValue(template.replace('#', password)))).toBe(template);
});

test('masks a whole password that contains a quote, a backslash or an at sign', () => {
  const value = { password: `${password}"x\\`, url: `redis://:${password}@1@host` };
  const expected = JSON.stringify({ password: '#', url: 'redis://:#@host' });
  expect(replacePlaceholders(JSON.stringify(maskValue(value)))).toBe(expected);
  expect(replacePlaceholders(maskValue(JSON.stringify(value)))).toBe(expected);
});

test('masks a real private key that is whole, truncated or split into strings', () => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' })
    .privateKey.export({ type: 'pkcs8', format: 'pem' })
    .toString();
  const lines = pem.trim().split('\n');
  expect(replacePlaceholders(maskValue(`key:\n${pem}next`))).toBe('key:\n#\nnext');
  expect(replacePlaceholders(maskValue(lines.slice(0, 3).join('\n')))).toBe('#');
  expect(maskValue(lines).map(replacePlaceholders)).toEqual([lines[0], '#', '#', '#', lines.at(-1)]);
});

test('keeps the line width of base64, and the rest of its text', () => {
  const text = `${'a first line\n'.repeat(9)}token ${token}\nthe last line\n`;
  const masked = maskValue(wrapLines(encodeBase64(text), 60));
  expect(masked).toBe(wrapLines(encodeBase64(maskValue(text)), 60));
});

test.each([
  'const password = getPassword(user);',
  'function logIn(password: string, token: Token) {',
  'password = options.password',
  'PASSWORD=${DB_PASSWORD}',
  'postgres://app:${DB_PASSWORD}@db/shop',
  'http://localhost:8080?email=ada@example.com',
  'PWD=/home/ada/project',
  '{"password": "Enter your password"}',
  '{"password": {"type": "string"}, "token": null, "secret": 12345678}',
  'secret: billing-tls-certificate-2024',
  'Basic authentication and Bearer authentication',
  `if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return;`,
  `{"nextPageToken":"${random(40)}","progressToken":"${random(32)}"}`,
  `{"nextCursor":"${SECRET_GENERATORS.JWT(random).value}"}`,
])('leaves %j unchanged', (text) => {
  expect(maskValue(text)).toBe(text);
});

test('leaves binary base64 unchanged when it contains the format of a token', () => {
  const data = `${randomBytes(300).toString('base64')}/AKIA${'A'.repeat(16)}/AA`;
  expect(maskValue(data)).toBe(data);
});

test('reads 20 MB of base64 that starts like a JWT', () => {
  const line = Buffer.from(encodeBase64(JSON.stringify({ text: 'a'.repeat(15e6) })));
  expect(maskSecrets(line, () => KEY).kinds).toEqual([]);
});

test('keeps the structure of any JSON, also inside a string', async () => {
  const pem = SECRET_GENERATORS['encrypted private key'](random).text;
  const fragments = [
    token,
    password,
    ...pem.split('\n'),
    'password',
    'password:',
    'password=',
    'token',
    'value',
    'a://b:',
    '@c',
    '"',
    "'",
    '\\',
    '\n',
    ' ',
    ':',
    ',',
    '>',
    '</',
    'é',
    'n',
    'u0041',
  ];
  const text = fc.array(fc.constantFrom(...fragments), { maxLength: 6 }).map((parts) => parts.join(''));
  const entries = fc.array(
    fc.oneof(
      text,
      fc.integer(),
      fc
        .tuple(fc.constantFrom('password', 'token', 'a'), fc.oneof(text, fc.integer()))
        .map(([key, value]) => ({ [key]: value })),
    ),
  );
  const describeStructure = (value: unknown) =>
    JSON.stringify(value, (_, member) => (typeof member === 'string' ? '' : member));
  await fc.assert(
    fc.property(entries, (value) => {
      expect(describeStructure(maskValue(value))).toBe(describeStructure(value));
      expect(describeStructure(JSON.parse(maskValue(JSON.stringify(value))))).toBe(describeStructure(value));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('masks each secret of a long text with escapes, at every distance from the previous one', () => {
  const { value } = SECRET_GENERATORS['GitHub token'](createRandomText('offsets'));
  const text = Array.from({ length: 300 }, (_, index) => `${'"é"\\\n'.repeat(index * 7)} ${value} `).join('');
  const source = JSON.stringify(JSON.stringify(text)).replaceAll('é', String.raw`\u00e9`);
  const masked = maskSecrets(Buffer.from(source), () => Buffer.alloc(32)).line.toString();
  expect(masked.replaceAll(/WINNOW_MASKED_\w+/g, '<token>') === source.replaceAll(value, '<token>')).toBe(true);
});
