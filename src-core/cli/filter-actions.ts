// Neither command is logged: their output may never reach Claude, so it does not count as savings.
import './regex-compilation.ts';
import { CLAUDE_DESKTOP_NAME } from '../api/client-profiles.ts';
import { formatProblem } from '../api/settings-check.ts';
import type { Settings } from '../api/settings.ts';
import { getErrorCode, WinnowError } from '../common/errors.ts';
import type { JsonObject } from '../common/json.ts';
import { createTextContent } from '../engine-server/content.ts';
import { ResultFilter } from '../engine-server/result-filter.ts';
import { pruneOriginals, getRetention } from '../store/originals-pruning.ts';
import { readSettings } from '../store/settings-file.ts';
import { getWinnowHome } from '../system/home.ts';
import { logWarning } from '../system/log.ts';
import { readInput, type DecodeOptions } from './filter-input.ts';

export interface FilterOptions extends DecodeOptions {
  intent?: string;
}

export async function filterFile(file: string | undefined, { intent, ...decoding }: FilterOptions): Promise<void> {
  const path = file === '-' ? undefined : file;
  const text = await readInput(path, decoding);
  const tool = { name: 'read_file', readOnly: true };
  const call = {
    server: 'winnow filter',
    tool,
    arguments: path ? { path } : {},
    intent,
    serverCanWrite: false,
    clientName: CLAUDE_DESKTOP_NAME,
  };
  await runWithFiltering(async (resultFilter, settings) => {
    if (settings.isFailClosed) return writeStdout(text);
    const { outcome } = await resultFilter.filter({
      content: createTextContent(text),
      call,
      signal: AbortSignal.any([]),
    });
    return writeStdout(outcome.decision === 'whole' ? text : `${outcome.blocks.join('\n')}\n`);
  });
}

export function queryHandle(queryArguments: JsonObject): Promise<void> {
  return runWithFiltering(async (resultFilter) => {
    const { blocks, isError, page } = (
      await resultFilter.query(queryArguments, AbortSignal.any([]), CLAUDE_DESKTOP_NAME)
    ).reply;
    if (isError) throw new WinnowError('bad-query', blocks.join('\n'));
    if (!page) return writeStdout(`${blocks.join('\n')}\n`);
    // The notice goes to stderr, so that pages on stdout concatenate to the original.
    console.error(blocks[0]);
    return writeStdout(blocks.slice(1).join(''));
  });
}

async function runWithFiltering(
  operation: (resultFilter: ResultFilter, settings: Settings) => Promise<void>,
): Promise<void> {
  const home = getWinnowHome();
  const checked = readSettings(home);
  for (const problem of checked.problems) logWarning(formatProblem(problem));
  let isDownloading = false;
  const resultFilter = new ResultFilter({
    home,
    getSettings: () => checked.settings,
    emit: (event) => void (isDownloading = event.type === 'model' && event.status.state === 'downloading'),
    warn: logWarning,
  });
  try {
    await operation(resultFilter, checked.settings);
    // The command would exit before the download ends. Only an interactive run waits for it.
    if (isDownloading && process.stderr.isTTY) {
      logWarning('Fetching the embedded model, for better answers from now on. Ctrl+C skips this.');
      await (await resultFilter.models.loadEmbeddedModel()).prepare();
    }
  } finally {
    await resultFilter.close();
  }
  const retention = getRetention(checked);
  if (retention) await pruneOriginals(home, retention).catch(() => undefined);
}

/** Ignores EPIPE from a reader that exits early, such as `head`. */
function writeStdout(output: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.once('error', () => {});
    process.stdout.write(output, (error) => (error && getErrorCode(error) !== 'EPIPE' ? reject(error) : resolve()));
  });
}
