// Compares file paths as different servers and shell commands spell them.
import { realpathSync, statSync } from 'node:fs';
import { posix } from 'node:path';

/** Excludes network paths, whose lookup could block. */
const LOCAL_PATH_PATTERN = /^(?:\/[^/\\]|[a-z]:)/i;
const MAX_PREFIX_LENGTH = 1024;
const READ_ONLY_COMMAND_PATTERN =
  /^\s*(?:$|(?:cat|head|tail|less|wc|ls|stat|file|du|cd|echo|grep|rg|diff|cut|jq|git (?:diff|log|show|blame|status|add))(?:\s|$))/;

/**
 * Returns the forms under which `path` is compared: itself and, for a symbolic link, its target. Case is ignored, as
 * on most desktop file systems: a false stop costs one call, and a missed one costs a file.
 */
export function normalizePath(path: string): string[] {
  const plainPath = stripFileScheme(path);
  return [...new Set([plainPath, ...resolveLinks(plainPath)].map(normalizeSpelling))];
}

function normalizeSpelling(path: string): string {
  return posix
    .normalize(path.replaceAll('\\', '/'))
    .replace(/^(?:~\/|(?:\.\.\/)+)|\/$/g, '')
    .normalize()
    .toLowerCase();
}

export const isAbsolutePath = (normalizedPath: string): boolean => /^(?:\/|\w+:)/.test(normalizedPath);

/** A relative path matches every path that ends with it, since the server's base directory is unknown. */
export const isSamePath = (first: string, second: string): boolean =>
  first === second || first.endsWith(`/${second}`) || second.endsWith(`/${first}`);

/** Returns undefined unless `path` is the absolute path of a file on this machine. */
export function getLocalFileSize(path: string): number | undefined {
  const plainPath = stripFileScheme(path);
  try {
    return LOCAL_PATH_PATTERN.test(plainPath) ? statSync(plainPath).size : undefined;
  } catch {
    return undefined;
  }
}

/** True when the shell command or patch in `script` mentions `normalizedPath` and may write. */
export function canScriptModify(script: string, normalizedPath: string): boolean {
  const text = script.replaceAll('\\', '/').toLowerCase();
  const baseName = posix.basename(normalizedPath);
  if (!/[./]/.test(normalizedPath) || baseName === '' || !text.includes(baseName) || isReadOnlyCommand(text))
    return false;
  // The prefix `a/` or `b/` belongs to a patch header, and one that follows a variable is unknown.
  const mentions = text.matchAll(new RegExp(String.raw`(?<![\w.-])${RegExp.escape(baseName)}(?![\w-]|\.\w)`, 'g'));
  return mentions.some(({ index }) => {
    const prefix = text
      .slice(Math.max(0, index - MAX_PREFIX_LENGTH), index)
      .split(/[\s"'`=<>|;&(,]/)
      .at(-1)!;
    const directory = prefix.replace(/^.*[$%*})][^/]*\/?|^[ab]\//, '');
    return normalizePath(directory + baseName).some(
      // A path that contains a space is cut at that space.
      (form) =>
        isSamePath(form, normalizedPath) ||
        normalizedPath.endsWith(` ${form}`) ||
        (form.startsWith('/') && normalizedPath.endsWith(form)),
    );
  });
}

function isReadOnlyCommand(command: string): boolean {
  const withoutDiscards = command.replaceAll(/\d?>\s*(?:&\d|\/dev\/null)/g, '');
  return (
    !/[>`]|\$\(/.test(withoutDiscards) &&
    withoutDiscards.split(/[|;&\n]/).every((part) => READ_ONLY_COMMAND_PATTERN.test(part))
  );
}

/** Returns the path when `command` does nothing but print one file. */
export function findPrintedPath(command: string): string | undefined {
  const match = /^\s*(?:cat|type|get-content)\s+(?:"([^"]+)"|'([^']+)'|([^\s|;&<>*]+))\s*$/i.exec(command);
  return match?.[1] ?? match?.[2] ?? match?.[3];
}

function stripFileScheme(path: string): string {
  if (!path.startsWith('file://')) return path;
  const withoutScheme = path.replace(/^file:\/\/(?:\/(?=\w:))?/, '');
  try {
    return decodeURIComponent(withoutScheme);
  } catch {
    return withoutScheme;
  }
}

function resolveLinks(path: string): string[] {
  try {
    return LOCAL_PATH_PATTERN.test(path) ? [realpathSync.native(path)] : [];
  } catch {
    return [];
  }
}
