import { writeFile } from 'node:fs/promises';
import { CLAUDE_DESKTOP_NAME } from '../api/client-profiles.ts';
import { SAMPLE_INTENTS, type EngineAppService, type ViewPreview } from '../api/engine-app-service.ts';
import { getErrorMessage, WinnowError } from '../common/errors.ts';
import { executeStatement } from '../engine/sql/execute.ts';
import { describeTables } from '../engine/sql/table-description.ts';
import { estimateTokens } from '../engine/values/tokens.ts';
import { deleteGuardState } from '../store/guard-state.ts';
import { deleteHistory, deleteReplies, findActivity, listActivity } from '../store/history-calls.ts';
import type { Database } from '../store/history-file.ts';
import { computeTokensSavedSince, computeSavings, computeSeries, getIntervalStart } from '../store/history-savings.ts';
import { listServersWithLastCalls } from '../store/history-servers.ts';
import { deleteOriginals, measureOriginals } from '../store/originals-pruning.ts';
import { PRIVATE_FILE_MODE } from '../system/home.ts';
import { estimateBlockTokens } from './accounting.ts';
import { createTextContent } from './content.ts';
import type { EngineComponents } from './relay-service.ts';
import { SAMPLE_CALL, createSampleText } from './sample.ts';
import { createCsv, createPreview, type StatementRunner } from './statement-export.ts';

async function saveFile(path: string, text: string, description: string): Promise<void> {
  await writeFile(path, text, { mode: PRIVATE_FILE_MODE }).catch((cause: unknown) => {
    throw new WinnowError('save-failed', `${description} cannot be saved: ${getErrorMessage(cause)}`, { cause });
  });
}

export function createAppService({ home, emit, resultFilter, history, recorder }: EngineComponents): EngineAppService {
  const { originals, models } = resultFilter;

  async function queryHistory<T>(query: (database: Database) => T): Promise<T> {
    await recorder.flush();
    return history.withDatabase(query);
  }

  async function tryIntent({ handle, intent }: { handle: string; intent: string }): Promise<ViewPreview> {
    const start = performance.now();
    const { reply, original, llmFailure } = await resultFilter.query(
      { handle, intent },
      AbortSignal.any([]),
      CLAUDE_DESKTOP_NAME,
    );
    const ms = performance.now() - start;
    const { blocks, kept, isError } = reply;
    if (isError) throw new WinnowError('bad-intent', blocks.join('\n'));
    const tokensIn = estimateTokens(original.source.text);
    return { blocks, kept, handle, intent, tokensIn, tokensOut: estimateBlockTokens(blocks), ms, llmFailure };
  }

  async function createStatementRunner({ handle, sql }: { handle: string; sql: string }): Promise<StatementRunner> {
    const catalog = (await originals.open(handle)).document.getCatalog();
    const environment = resultFilter.createSqlEnvironment(AbortSignal.any([]));
    return (options) => executeStatement(sql, catalog, environment, options);
  }

  return {
    getSavings: (period) => queryHistory((database) => computeSavings(database, period)),
    getSeries: (query) => queryHistory((database) => computeSeries(database, query)),
    getTokensSavedToday: () =>
      queryHistory((database) => computeTokensSavedSince(database, getIntervalStart('day', Date.now()))),
    listActivity: (query) => queryHistory((database) => listActivity(database, query)),
    listServers: () => queryHistory(listServersWithLastCalls),
    async getActivityDetail({ id }) {
      const activity = await queryHistory((database) => findActivity(database, id));
      return activity ? { ...activity, originalStored: originals.has(activity.handle ?? '') } : null;
    },
    async readOriginal({ handle, start: from = 0, end: to = Infinity }) {
      const { text } = (await originals.open(handle)).source;
      const clampIndex = (index: number): number => Math.min(Math.max(0, Math.floor(index)), text.length);
      const isInsideSurrogatePair = (index: number): boolean => (text.codePointAt(index - 1) ?? 0) > 0xffff;
      let start = clampIndex(from);
      let end = Math.max(start, clampIndex(to));
      if (isInsideSurrogatePair(start)) start--;
      if (isInsideSurrogatePair(end)) end++;
      return { text: text.slice(start, end), start, end, length: text.length };
    },
    async saveOriginal({ handle, path }) {
      const { text } = (await originals.open(handle)).source;
      await saveFile(path, text, 'The original');
    },
    listTables: async ({ handle }) => describeTables((await originals.open(handle)).document.getCatalog()),
    runStatement: async (request) => createPreview(await createStatementRunner(request)),
    async saveCsv({ path, ...request }) {
      const { text, ...counts } = await createCsv(await createStatementRunner(request));
      await saveFile(path, text, 'The CSV file');
      return counts;
    },
    tryIntent,
    // Bypasses the decision cache, so that a provider test always calls the provider.
    async filterSample({ intent = SAMPLE_INTENTS[0] }) {
      const origin = { server: SAMPLE_CALL.server, tool: SAMPLE_CALL.tool.name };
      const lease = originals.acquire(createTextContent(createSampleText()), origin);
      const { handle } = lease.getMetadata();
      await lease.store().finally(() => lease.release());
      return tryIntent({ handle, intent });
    },
    setSecrets: (secrets) => models.setSecrets(secrets),
    getLlmHealth: async () => (await models.loadLlmService()).getHealth(),
    resetLlmHealth: async () => (await models.loadLlmService()).resetHealth(),
    getModelStatus: async () => (await models.loadEmbeddedModel()).getStatus(),
    prepareModel: async (options) => (await models.loadEmbeddedModel()).prepare(options),
    getStorageUsage: async () => ({ ...(await measureOriginals(home)), historyBytes: history.getByteSize() }),
    async deleteStored(selection) {
      await recorder.flush();
      if (selection.results) {
        resultFilter.clearCaches();
        await deleteOriginals(home);
        deleteGuardState(home);
        await history.runTransaction(deleteReplies);
      }
      if (selection.history) await history.runTransaction(deleteHistory);
      await history.compact();
      emit({ type: 'deleted' });
    },
  };
}
