// Recorded LLM replies, keyed by case and operation. A candidate is stored as a hash of its text, so a recording
// survives a change of ranks and contains no corpus text.
// To add replies: node test/bench/llm-recording.ts PROMPTS_FILE REPLIES_FILE
import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Prompt } from './llm-mock.ts';

const RECORDING_FILE = join(import.meta.dirname, 'llm-replies.json');
const HASH_LENGTH = 8;

interface Interpretation {
  terms: string[];
  sql?: string;
  /** The start and end offset in the question of each `unsettled` phrase. */
  unsettledRanges?: [start: number, end: number][];
}

interface CaseReplies {
  interpret?: Interpretation;
  repair?: Interpretation;
  /** Space-separated hashes of the candidates that the model read. */
  rerank?: { selected: string; rejected: string };
}

export interface Recording {
  source: string;
  cases: Record<string, CaseReplies>;
}

export interface CasePrompt {
  caseKey: string;
  prompt: Prompt;
}

/** `promptId` is the `promptId` of a line in the prompts file. The other fields are the model's reply. */
const replySchema = z.strictObject({
  promptId: z.int(),
  terms: z.array(z.string()).optional(),
  sql: z.string().optional(),
  unsettled: z.array(z.string()).optional(),
  ids: z.array(z.int()).optional(),
});
type Reply = Omit<z.infer<typeof replySchema>, 'promptId'>;

export const readRecording = (): Recording => JSON.parse(readFileSync(RECORDING_FILE, 'utf8'));

const hashCandidate = ({ text }: { text: string }) => hash('sha256', text).slice(0, HASH_LENGTH);
const splitHashes = (hashes = '') => hashes.split(' ').filter(Boolean);
const getInterpretationKey = ({ failedStatement }: Prompt) => (failedStatement ? 'repair' : 'interpret');

/** `unrecordedPrompt` is the part of `prompt` that has no recorded reply. Its candidates are never selected. */
export function replayReply(
  recording: Recording,
  { caseKey, prompt }: CasePrompt,
): { reply: Reply; unrecordedPrompt?: Prompt } {
  const replies = recording.cases[caseKey] ?? {};
  if (!prompt.candidates) {
    const interpretation = replies[getInterpretationKey(prompt)];
    if (!interpretation) return { reply: { terms: [] }, unrecordedPrompt: prompt };
    const { terms, sql, unsettledRanges = [] } = interpretation;
    return { reply: { terms, sql, unsettled: unsettledRanges.map((range) => prompt.question.slice(...range)) } };
  }
  const selected = splitHashes(replies.rerank?.selected);
  const recorded = new Set([...selected, ...splitHashes(replies.rerank?.rejected)]);
  const candidates = prompt.candidates.filter((candidate) => !recorded.has(hashCandidate(candidate)));
  const ids = prompt.candidates.filter((candidate) => selected.includes(hashCandidate(candidate))).map(({ id }) => id);
  return { reply: { ids }, unrecordedPrompt: candidates.length > 0 ? { ...prompt, candidates } : undefined };
}

export function recordReply(recording: Recording, { caseKey, prompt }: CasePrompt, reply: Reply): void {
  const replies = (recording.cases[caseKey] ??= {});
  const { terms = [], sql, unsettled, ids = [] } = reply;
  const { candidates, question } = prompt;
  if (!candidates) {
    const unsettledRanges = unsettled?.map((phrase): [number, number] => {
      const start = question.indexOf(phrase);
      if (start < 0) throw new Error(`${caseKey}: the unsettled phrase "${phrase}" is not in the question`);
      return [start, start + phrase.length];
    });
    replies[getInterpretationKey(prompt)] = { terms, sql, unsettledRanges };
    return;
  }
  const unknownId = ids.find((id) => !candidates.some((candidate) => candidate.id === id));
  if (unknownId !== undefined) throw new Error(`${caseKey}: the prompt has no candidate with id ${unknownId}`);
  const appendHashes = (hashes: string | undefined, isSelected: boolean) => {
    const added = candidates.filter(({ id }) => ids.includes(id) === isSelected).map(hashCandidate);
    return [...new Set([...splitHashes(hashes), ...added])].join(' ');
  };
  replies.rerank = {
    selected: appendHashes(replies.rerank?.selected, true),
    rejected: appendHashes(replies.rerank?.rejected, false),
  };
}

export function readJsonLines<T>(path: string): T[] {
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.filter((line) => line.trim() !== '').map((line) => JSON.parse(line));
}

export function writeJsonLines(path: string, values: object[]): void {
  writeFileSync(path, values.map((value) => `${JSON.stringify(value)}\n`).join(''));
}

if (import.meta.main) {
  const [promptsFile, repliesFile] = process.argv.slice(2);
  if (!promptsFile || !repliesFile) throw new Error('Expected two arguments: PROMPTS_FILE REPLIES_FILE');
  const prompts = readJsonLines<CasePrompt & { promptId: number }>(promptsFile);
  const recording = readRecording();
  for (const { promptId, ...reply } of z.array(replySchema).parse(readJsonLines(repliesFile))) {
    const casePrompt = prompts.find((entry) => entry.promptId === promptId);
    if (!casePrompt) throw new Error(`${promptsFile} has no prompt with promptId ${promptId}`);
    recordReply(recording, casePrompt, reply);
  }
  writeFileSync(RECORDING_FILE, `${JSON.stringify(recording, undefined, 2)}\n`);
}
