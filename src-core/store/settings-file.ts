import { lstatSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import {
  checkSettings,
  createFailClosedSettings,
  DUPLICATE_KEY,
  DUPLICATE_KEY_MESSAGE,
  type CheckedSettings,
} from '../api/settings-check.ts';
import { getErrorCode, getErrorMessage } from '../common/errors.ts';

const MASKING_RULE_PATTERN = /maskSecrets(?!["'\s:]*(?:false|null))/i;

export const getSettingsPath = (home: string): string => join(home, 'config.json');

export interface SettingsFile extends CheckedSettings {
  /** Undefined when the file does not exist or cannot be decoded. */
  text?: string;
  /** An I/O error, such as EBUSY, can end without a change to the file. */
  hasIoError?: true;
}

/** Never throws. Returns the defaults for a missing file, and fail-closed settings for an unreadable or unparsable one. */
export function readSettings(home: string): CheckedSettings {
  const { settings, problems } = readSettingsFile(home);
  return { settings, problems };
}

export function readSettingsFile(home: string): SettingsFile {
  const path = getSettingsPath(home);
  try {
    // `lstat`, so that a dangling symbolic link is an error and not a missing file.
    return lstatSync(path, { throwIfNoEntry: false }) ? decodeSettings(readFileSync(path)) : checkSettings({});
  } catch (error) {
    if (getErrorCode(error) === 'ENOTDIR') return checkSettings({});
    return { ...createFailClosedSettings(`cannot be read: ${getErrorMessage(error)}`), hasIoError: true };
  }
}

function decodeSettings(bytes: Buffer): SettingsFile {
  const encoding = getBOMEncoding(bytes) ?? 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return { ...parseSettings(text), text };
  } catch (error) {
    if (getErrorCode(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    const lossyText = new TextDecoder(encoding).decode(bytes);
    const line = getLineNumber(lossyText, lossyText.indexOf('\ufffd'));
    const checked = createFailClosedSettings(`not valid ${encoding}; save the file as UTF-8`, line);
    return applyUnreadMaskingRule(checked, lossyText);
  }
}

/** Parses and validates JSON with comments and trailing commas. */
export const parseSettings = (text: string): CheckedSettings => applyUnreadMaskingRule(checkSettingsText(text), text);

/** Masks every server when `text` asks for masking, and a syntax error or a duplicate key may hide for which. */
function applyUnreadMaskingRule({ settings, problems }: CheckedSettings, text: string): CheckedSettings {
  const hasUnreadRules = problems.some(
    ({ setting, message }) => setting === '' || (message === DUPLICATE_KEY_MESSAGE && setting.startsWith('servers')),
  );
  const masksAllServers = hasUnreadRules && MASKING_RULE_PATTERN.test(text);
  return { settings: masksAllServers ? { ...settings, masksAllServers } : settings, problems };
}

function checkSettingsText(text: string): CheckedSettings {
  const errors: ParseError[] = [];
  const root = parseSettingsTree(text, errors);
  const [error] = errors;
  // An editor truncates the file before it writes, so an empty file does not mean "no rules".
  if (text.trim() === '') return createFailClosedSettings('the file is empty; write {} for the defaults', 1);
  if (error) {
    const message = printParseErrorCode(error.error).replace(/\B[A-Z](?=[a-z])/g, ' $&');
    return createFailClosedSettings(message.toLowerCase(), getLineNumber(text, error.offset));
  }
  if (root?.type !== 'object') {
    return createFailClosedSettings('an object in { } expected', getLineNumber(text, root?.offset ?? 0));
  }
  return checkSettings(getNodeValue(root), (path) => {
    const property = findProperties(root, path).at(-1);
    return property && getLineNumber(text, property.offset);
  });
}

export const parseSettingsTree = (text: string, errors: ParseError[] = []): Node | undefined =>
  parseTree(text, errors, { allowTrailingComma: true });

/** Returns the property nodes at `path`: more than one when its last key is a duplicate. */
export function findProperties(object: Node | undefined, [key, ...rest]: string[]): Node[] {
  const properties = object?.type === 'object' ? (object.children ?? []) : [];
  const matches = properties.filter((property) => property.children?.[0]?.value === key);
  return rest.length === 0 ? matches : findProperties(matches[0]?.children?.[1], rest);
}

export const getLineNumber = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

/** Unlike jsonc-parser's function, this marks a duplicate key, whose last value could override a protective rule. */
function getNodeValue(node: Node): unknown {
  if (node.type === 'array') return node.children?.map(getNodeValue);
  if (node.type !== 'object') return node.value;
  const members = new Map<string, unknown>();
  for (const { children: [key, value] = [] } of node.children ?? []) {
    if (key && value)
      members.set(String(key.value), members.has(String(key.value)) ? DUPLICATE_KEY : getNodeValue(value));
  }
  return Object.fromEntries(members);
}

/** Returns a function that gets the current settings for one `stat`, and the same object until the file changes. */
export function createSettingsReader(home: string): () => CheckedSettings {
  const path = getSettingsPath(home);
  let cached: { fingerprint: string; file: SettingsFile } | undefined;
  return () => {
    const fingerprint = getFileFingerprint(path);
    if (cached?.fingerprint !== fingerprint || cached.file.hasIoError) {
      cached = { fingerprint, file: readSettingsFile(home) };
    }
    return cached.file;
  };
}

function getFileFingerprint(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : 'missing';
  } catch (error) {
    return getErrorMessage(error);
  }
}
