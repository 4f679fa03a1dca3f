import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HostEnvironment } from '../catalog.ts';

const FORMAT_VERSION = '1';

/** What the launcher runs: `execPath script mode ARGUMENTS`. */
export interface LauncherTarget {
  /** The app's Electron binary, or Node. */
  execPath: string;
  /** The built command, outside any asar archive. */
  script: string;
  /** `bridge` uses the app's engine; `wrap` spawns an engine process. */
  mode: 'bridge' | 'wrap';
}

type LauncherLocation = Pick<HostEnvironment, 'platform' | 'winnowHome'>;

export const getBatchLauncherPath = ({ winnowHome }: LauncherLocation): string =>
  join(winnowHome, 'bin', 'winnow-launcher.cmd');

/** The batch launcher exists only where Windows has blocked the compiled one. */
export const hasBatchLauncher = (location: LauncherLocation): boolean =>
  location.platform === 'win32' && existsSync(getBatchLauncherPath(location));

export function getLauncherPath(location: LauncherLocation): string {
  if (hasBatchLauncher(location)) return getBatchLauncherPath(location);
  return join(location.winnowHome, 'bin', location.platform === 'win32' ? 'winnow-launcher.exe' : 'winnow-launcher');
}

/** Returns why the batch launcher cannot pass `words` on unchanged, or undefined. */
export function findBatchSkipReason(words: string[], location: LauncherLocation): string | undefined {
  return words.some((word) => /["%^\r\n]/.test(word)) && hasBatchLauncher(location)
    ? 'Windows blocks the compiled launcher, and the batch launcher would alter the ", %, ^ or line break in its command.'
    : undefined;
}

export const isLauncher = (command: string): boolean => /(^|[/\\])winnow-launcher(\.exe|\.cmd)?$/i.test(command);

export const getTargetPath = ({ winnowHome }: LauncherLocation): string => join(winnowHome, 'bin', 'target');

/** One value per line, which a shell reads with builtins only. */
export const formatTarget = ({ mode, execPath, script }: LauncherTarget): string =>
  `${[FORMAT_VERSION, mode, execPath, script].join('\n')}\n`;

/** Returns the target, or undefined when the target file is invalid or the files that it names are missing. */
export function readLauncherTarget(home: LauncherLocation): LauncherTarget | undefined {
  if (!existsSync(getTargetPath(home))) return undefined;
  const [version, mode, execPath = '', script = ''] = readFileSync(getTargetPath(home), 'utf8').split('\n');
  const isValid = version === FORMAT_VERSION && (mode === 'bridge' || mode === 'wrap');
  return isValid && existsSync(execPath) && existsSync(script) ? { mode, execPath, script } : undefined;
}

/** A shell resets PWD and IFS, dash drops names that are not identifiers, and macOS strips dyld variables from /bin/sh. */
export function findVariablesDroppedByShell(names: string[], platform: NodeJS.Platform): string[] {
  if (platform === 'win32') return [];
  const droppedPattern = platform === 'darwin' ? /^(DYLD_|LD_LIBRARY_PATH$)/ : /^\d|\W/;
  return names.filter((name) => droppedPattern.test(name) || name === 'PWD' || name === 'IFS');
}
