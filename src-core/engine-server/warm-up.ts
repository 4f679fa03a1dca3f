// V8 compiles each function and pattern on first use. An engine receives few calls, so without a warm-up on
// synthetic results, the first call of each format and question type would include that compilation.
import { IN_PROCESS_SQL } from '../engine/sql/in-process.ts';
import { SAMPLE_INTENTS } from '../api/engine-app-service.ts';
import { DEFAULT_SETTINGS } from '../api/settings.ts';
import { openDocument } from '../engine/lazy-document.ts';
import { type FilterResult, filterDocument } from '../engine/pipeline.ts';
import { decodePart } from '../store/originals.ts';
import { createSource } from './content.ts';
import { SAMPLE_CALL, createSampleTickets } from './sample.ts';
import { parseToolResult } from './tool-result.ts';
import { renderAllFormats } from './warm-up-texts.ts';

/** More tickets compile no more code, and a real call may have to wait for one step. */
const TICKET_COUNT = 30;

const INTENTS = [
  ...SAMPLE_INTENTS,
  'What did we reply about the mobile app and its time_zone in ticket 5012? | calendar UTC local profile',
  'Give an overview of the problems | errors failures',
  'Which are the three latest tickets that are not closed?',
  'List all tickets created after 3 September 2026 with an id over 5020, per plan',
  'Tickets for each plan\nSELECT plan, count(*), max(id) FROM result WHERE id > 5020 GROUP BY 1',
];

/** Each step filters one result. It uses no model, and stores and logs nothing. */
export function createWarmUpSteps(): (() => Promise<FilterResult>)[] {
  const latin1Texts = renderAllFormats(createSampleTickets().slice(0, TICKET_COUNT));
  // V8 compiles a pattern once for Latin-1 text, and again for any other.
  const texts = [...latin1Texts, ...latin1Texts.map((text) => text.replace('The', '“The”'))];
  return texts.map((text, index) => () => runWarmUpStep(text, INTENTS[index % INTENTS.length]!));
}

function runWarmUpStep(text: string, intent: string): Promise<FilterResult> {
  const { parts } = parseToolResult(Buffer.from(JSON.stringify({ result: { content: [{ type: 'text', text }] } })))!;
  const budget = DEFAULT_SETTINGS.llmConfig.maxTokensPerFilter;
  const request = { call: { ...SAMPLE_CALL, intent }, handle: 'wn_00000000', tokenThreshold: 0, budget };
  return filterDocument(openDocument(createSource(parts.map(decodePart), undefined)), request, { sql: IN_PROCESS_SQL });
}
