import { writeFileSync } from 'atomically';
import { applyEdits, createScanner, modify, type Node } from 'jsonc-parser';
import { checkSettings, formatProblemCause, type CheckedSettings } from '../api/settings-check.ts';
import type { Settings } from '../api/settings.ts';
import { WinnowError } from '../common/errors.ts';
import { isJsonObject, type JsonObject } from '../common/json.ts';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../system/home.ts';
import {
  findProperties,
  getLineNumber,
  parseSettings,
  parseSettingsTree,
  readSettingsFile,
  getSettingsPath,
} from './settings-file.ts';

const FORMAT_VERSION = 1;

/**
 * Applies a JSON merge patch (RFC 7386: `null` restores a default) and keeps the file's comments and other keys.
 * Throws and writes nothing when `patch` is invalid, the file cannot be parsed, or the edit would discard a rule.
 */
export function updateSettings(home: string, patch: JsonObject): Settings {
  const { problems } = checkSettings(patch);
  if (problems.length > 0) throw new WinnowError('bad-setting', problems.map(formatProblemCause).join('; '));

  const file = readSettingsFile(home);
  if (file.problems.some(({ setting }) => setting === '')) throw createFailClosedError(file);
  let text = applyPatch(file.text ?? '{}\n', patch);
  if (findProperties(parseSettingsTree(text), ['version']).length === 0)
    text = setValue(text, ['version'], FORMAT_VERSION);
  const { settings } = parseSettings(text);
  // The change would have no effect. The error has the line numbers of the file on disk.
  if (settings.isFailClosed) throw createFailClosedError(file);

  ensurePrivateDirectory(home);
  writeFileSync(getSettingsPath(home), text, { mode: PRIVATE_FILE_MODE });
  return settings;
}

const createFileError = (cause: string): WinnowError =>
  new WinnowError('settings-unreadable', `${cause}. Correct the file, then try again.`);

function createFailClosedError({ problems }: CheckedSettings): WinnowError {
  const causes = problems.filter(({ fallback }) => fallback === 'pass-all').map(formatProblemCause);
  return createFileError(causes.join('; ') || 'config.json cannot be edited');
}

function applyPatch(originalText: string, rootPatch: JsonObject): string {
  const originalRoot = parseSettingsTree(originalText);
  let text = originalText;

  function applyMembers(parentPath: string[], patch: JsonObject): void {
    for (const [key, value] of Object.entries(patch)) {
      if (value === undefined) continue;
      const path = [...parentPath, key];
      const [property, duplicate] = findProperties(originalRoot, path);
      const type = property?.children?.[1]?.type ?? 'null';
      if (duplicate) throw createConflictError(duplicate, path, 'is set twice');
      if (value === null) text = removeProperty(text, path);
      else if (!isJsonObject(value)) text = setValue(text, path, value);
      else if (property && type !== 'null' && type !== 'object')
        throw createConflictError(property, path, 'must be an object');
      else {
        if (type === 'null') text = setValue(text, path, {});
        applyMembers(path, value);
      }
    }
  }

  function createConflictError({ offset }: Node, path: string[], message: string): WinnowError {
    return createFileError(
      formatProblemCause({ setting: path.join('.'), message, line: getLineNumber(originalText, offset) }),
    );
  }

  applyMembers([], rootPatch);
  return text;
}

function setValue(text: string, path: string[], value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const edits = modify(text, path, value, {
    formattingOptions: { insertSpaces: !indent.includes('\t'), tabSize: indent.length },
    // After the last property, the new one would take over the comment at the end of that line.
    getInsertionIndex: (keys) => (keys[0] === 'version' ? 1 : 0),
  });
  return applyEdits(text, edits);
}

/** Removes only the property and one comma. `modify` would also remove the comments next to it. */
function removeProperty(text: string, path: string[]): string {
  const [property] = findProperties(parseSettingsTree(text), path);
  if (!property) return text;
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = findCommaAfter(text, property) ?? (previous && findCommaAfter(text, previous));
  const lineBreak = /\r?\n[ \t]*$/.exec(text.slice(0, property.offset))?.[0] ?? '';
  const isLastOnLine = /^,?[ \t]*\r?\n/.test(text.slice(property.offset + property.length));
  const padding = isLastOnLine ? lineBreak.length : 0;
  const edits = [{ offset: property.offset - padding, length: property.length + padding, content: '' }];
  if (comma !== undefined) edits.push({ offset: comma, length: 1, content: '' });
  return applyEdits(text, edits);
}

function findCommaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}
