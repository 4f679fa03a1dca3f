import { hash } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';

export const KINDS = ['lookup', 'paraphrase', 'multi', 'predicate', 'count', 'overview'] as const;

/** `full` sends `callerIntent`, `no-sql` sends it without its statement, and `bare` sends the user's question. */
export const INTENT_MODES = ['full', 'no-sql', 'bare'] as const;
export type IntentMode = (typeof INTENT_MODES)[number];

export const PARTS = ['tuning', 'held-out'] as const;
export type Part = (typeof PARTS)[number];
/** The ranking was tuned on every payload of these corpora before they were split. */
const TUNING_CORPORA = new Set(['text', 'structured']);

const caseSchema = z
  .object({
    id: z.string(),
    payload: z.string(),
    tool: z.string(),
    arguments: z.record(z.string(), z.unknown()),
    intent: z.string(),
    callerIntent: z.string().optional(),
    kind: z.enum(KINDS),
    facts: z.array(z.string().min(1)).default([]),
    answer: z.coerce.string().regex(/^\d+$/).optional(),
    about: z.array(z.string().min(1)).default([]),
  })
  .refine(
    (entry) => (entry.kind === 'count' ? entry.answer && entry.about.length > 0 : entry.facts.length > 0),
    'a count needs `answer` and `about`, and any other case needs `facts`',
  );

/** `corpus` is the base name of the corpus directory, and `path` is the absolute path of the payload. */
export type Case = z.infer<typeof caseSchema> & { corpus: string; path: string };

/** Returns the directories at or below `root` that contain a `cases.jsonl`. */
export function findCorpora(root: string) {
  const files = globSync('**/cases.jsonl', { cwd: root }).toSorted();
  if (files.length === 0) throw new Error(`No cases.jsonl found in or below ${root}`);
  return files.map((file) => resolve(root, dirname(file)));
}

export function readCorpus(directory: string): Case[] {
  const file = resolve(directory, 'cases.jsonl');
  const lines = new TextDecoder().decode(readFileSync(file)).split('\n');
  return lines.flatMap((line, index) => {
    if (line.trim() === '') return [];
    try {
      const entry = caseSchema.parse(JSON.parse(line));
      return { ...entry, corpus: basename(dirname(file)), path: join(dirname(file), 'payloads', entry.payload) };
    } catch (cause) {
      const reason = cause instanceof z.ZodError ? z.prettifyError(cause) : String(cause);
      throw new Error(`${file}, line ${index + 1}: ${reason}`, { cause });
    }
  });
}

/** Splits by payload, since the cases of one payload are correlated: in hash order, a corpus's payloads alternate. */
export function selectPart<Entry extends Pick<Case, 'corpus' | 'payload'>>(cases: Entry[], part: Part): Entry[] {
  return [...Map.groupBy(cases, ({ corpus }) => corpus)].flatMap(([corpus, group]) => {
    const getHash = ({ payload }: Entry) => hash('sha256', payload);
    const hashes = [...new Set(group.map(getHash))].toSorted((x, y) => (x < y ? -1 : 1));
    const getPart = (entry: Entry) =>
      TUNING_CORPORA.has(corpus) ? 'tuning' : PARTS[hashes.indexOf(getHash(entry)) % 2];
    return group.filter((entry) => getPart(entry) === part);
  });
}

export function getIntent({ intent, callerIntent = '' }: Pick<Case, 'intent' | 'callerIntent'>, mode: IntentMode) {
  if (mode === 'bare') return intent;
  // A statement extends from its first line to the end of the value.
  return (mode === 'full' ? callerIntent : callerIntent.split(/^(?:SELECT|WITH) /m)[0]!.trim()) || intent;
}

export const readPayload = (entry: Case) => readFileSync(entry.path, 'utf8');
