// Secrets are generated at run time, so that the repository contains nothing that a scanner would report.
import { createHash } from 'node:crypto';

const DIGITS = '0123456789';
const UPPER_CASE = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
const LETTERS = UPPER_CASE + UPPER_CASE.toLowerCase();
const ALPHANUMERIC = LETTERS + DIGITS;
const URL_SAFE = `${ALPHANUMERIC}_-`;
const BASE64 = `${ALPHANUMERIC}+/`;
const HEX = `${DIGITS}abcdef`;

export type RandomText = (length: number, alphabet?: string) => string;

export function createRandomText(seed: string): RandomText {
  let callCount = 0;
  return (length, alphabet = ALPHANUMERIC) => {
    const bytes = createHash('shake256', { outputLength: length }).update(`${seed} ${callCount++}`).digest();
    return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('');
  };
}

export interface GeneratedSecret {
  /** The secret with the context that identifies it. */
  text: string;
  /** The part of `text` that must not remain. */
  value: string;
}

export const encodeBase64 = (text: string) => Buffer.from(text).toString('base64');
export const wrapLines = (text: string, width: number) => text.match(new RegExp(`.{1,${width}}`, 'g'))!.join('\n');
const createSecret = (value: string, before = '', after = '') => ({ value, text: before + value + after });
const encodeJwtPart = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');

function createPem(label: string, body: string, headers = '') {
  return createSecret(wrapLines(body, 64), `-----BEGIN ${label}-----\n${headers}`, `\n-----END ${label}-----`);
}

export const SECRET_GENERATORS = {
  'AWS access key id': (random) => createSecret(`AKIA${random(16, `${UPPER_CASE}234567`)}`),
  'AWS secret key': (random) => createSecret(random(40, BASE64), 'aws_secret_access_key = '),
  'GitHub token': (random) => createSecret(`ghp_${random(36)}`),
  'GitHub fine-grained token': (random) => createSecret(`github_pat_${random(22)}_${random(59)}`),
  'GitLab token': (random) => createSecret(`glpat-${random(20, URL_SAFE)}`),
  'Slack token': (random) => createSecret(`xoxb-${random(12, DIGITS)}-${random(13, DIGITS)}-${random(24)}`),
  'Slack webhook': (random) =>
    createSecret(random(24), `https://hooks.slack.com/services/T${random(9, UPPER_CASE)}/B${random(9, UPPER_CASE)}/`),
  'Stripe key': (random) => createSecret(`sk_live_${random(99)}`),
  'OpenAI key': (random) =>
    createSecret(`sk-proj-${random(74, URL_SAFE)}${encodeBase64('OpenAI')}${random(74, URL_SAFE)}`),
  'Anthropic key': (random) => createSecret(`sk-ant-api03-${random(93, URL_SAFE)}AA`),
  'Google key': (random) => createSecret(`AIza${random(35, URL_SAFE)}`),
  'npm token': (random) => createSecret(`npm_${random(36)}`),
  'SendGrid key': (random) => createSecret(`SG.${random(22, URL_SAFE)}.${random(43, URL_SAFE)}`),
  'Hugging Face token': (random) => createSecret(`hf_${random(34, LETTERS)}`),
  'Shopify token': (random) => createSecret(`shpat_${random(32, HEX)}`),
  JWT: (random) =>
    createSecret([encodeJwtPart({ alg: 'HS256' }), encodeJwtPart({ sub: random(12) }), random(43, URL_SAFE)].join('.')),
  'private key': (random) => createPem('RSA PRIVATE KEY', `MII${random(1589, BASE64)}`),
  'encrypted private key': (random) =>
    createPem(
      'EC PRIVATE KEY',
      random(172, BASE64),
      `Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,${random(32, HEX)}\n\n`,
    ),
  'password in a database URL': (random) =>
    createSecret(random(16, `${ALPHANUMERIC}!*-_.~`), 'postgres://app:', '@db.internal:5432/orders'),
  'password in a URL without a user': (random) => createSecret(random(20), 'redis://:', '@cache:6379'),
  'bearer token': (random) => createSecret(random(40, URL_SAFE), 'Authorization: Bearer '),
  'basic credentials': (random) => createSecret(encodeBase64(`app:${random(14)}`), 'Authorization: Basic '),
  'password variable': (random) => createSecret(random(14, `${ALPHANUMERIC}!#%^*-_`), 'DB_PASSWORD='),
  'named API key': (random) => createSecret(random(32, HEX), '"apiKey": "', '"'),
} satisfies Record<string, (random: RandomText) => GeneratedSecret>;

const escapeCharacter = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const keepText = (text: string) => text;
const decodeBase64 = (text: string) => Buffer.from(text, 'base64').toString();
const parseValue = (json: string): string => JSON.parse(json).value;

/** For each context, a function that embeds a secret's text in it and one that decodes what it encoded. */
export const SECRET_CONTEXTS: Record<string, [embed: (text: string) => string, decode: (text: string) => string]> = {
  alone: [keepText, keepText],
  prose: [(text) => `The deployment used ${text} until Friday.`, keepText],
  'Chinese prose': [(text) => `部署使用了${text} 直到周五。`, keepText],
  'CRLF lines': [(text) => `[service]\n${text}\nregion = north\n`.replaceAll('\n', '\r\n'), keepText],
  'coloured log': [(text) => `12:00:01 WARN \u001b[33m${text}\u001b[0m retrying`, keepText],
  diff: [(text) => `@@ -1 +1,2 @@\n${text.replaceAll(/^/gm, '+')}\n context`, keepText],
  'numbered lines': [(text) => text.replaceAll(/^/gm, (_, offset) => `  ${offset + 1}\t`), keepText],
  'Markdown table': [(text) => `| staging | \`${text}\` | active |`, keepText],
  JSON: [(value) => JSON.stringify({ value }, undefined, 2), parseValue],
  'JSON in JSON': [
    (value) => JSON.stringify({ value: JSON.stringify({ value }) }),
    (json) => parseValue(parseValue(json)),
  ],
  'JSON with escaped slashes': [(value) => JSON.stringify({ value }).replaceAll('/', '\\/'), parseValue],
  'JSON with every character escaped': [
    (value) => `{"value":"${value.replaceAll(/[^]/g, escapeCharacter)}"}`,
    parseValue,
  ],
  base64: [(text) => encodeBase64(`# settings\n${text}\n`), decodeBase64],
  'wrapped base64 in JSON': [
    (text) => JSON.stringify({ value: `${wrapLines(encodeBase64(`# settings\n${text}\n`), 60)}\n` }),
    (json) => decodeBase64(parseValue(json)),
  ],
};

const FRAGMENT_LENGTH = 8;

/** True when `text` contains any `FRAGMENT_LENGTH` consecutive characters of the secret. */
export function hasSecretFragment(text: string, { value }: GeneratedSecret) {
  for (let start = 0; start + FRAGMENT_LENGTH <= value.length; start++)
    if (text.includes(value.slice(start, start + FRAGMENT_LENGTH))) return true;
  return false;
}
