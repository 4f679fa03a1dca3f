// Infers whether a call could destroy content of a document that it names.
import type { ToolFacts } from '../../api/call.ts';
import { splitArgumentName } from '../../api/path-arguments.ts';
import { toObject, type JsonObject } from '../../common/json.ts';
import { splitWords, createWordSet } from '../../common/words.ts';
import { getToolNouns, hasAnyWord } from '../tool-kinds.ts';
import { toSingular, type Target } from './targets.ts';

const DESTRUCTIVE_WORDS = createWordSet(
  'write overwrite edit update modify replace delete remove put patch upsert upload save set clear truncate',
);
const ADDITIVE_WORDS = createWordSet('add append prepend insert send reply react comment');
/** These overwrite an existing resource of the type that they create, and only add to any other. */
const CREATE_WORDS = createWordSet('create post import');
/** Resources that are attached to a document and are no part of its content. */
const ATTACHMENT_NOUNS = createWordSet('comment message reply reaction');
const CONTENT_WORDS = createWordSet('content contents body text data json yaml xml html markdown value source code');
/** These select the operation of a tool that has several. */
const ACTION_ARGUMENTS = ['method', 'action', 'operation', 'command'];
const MOVE_WORDS = createWordSet('move rename');
const COPY_WORDS = createWordSet('copy duplicate');

/** A tool that does not declare a flag ignores it. */
const getDeclaredArgument = (tool: ToolFacts, args: JsonObject, name: string): unknown =>
  name in toObject(tool.inputSchema?.['properties']) ? args[name] : undefined;

export const isDryRun = (tool: ToolFacts, args: JsonObject): boolean =>
  ['dryRun', 'dry_run'].some((name) => getDeclaredArgument(tool, args, name) === true);

const isAppend = (tool: ToolFacts, args: JsonObject): boolean =>
  getDeclaredArgument(tool, args, 'mode') === 'append' || getDeclaredArgument(tool, args, 'append') === true;

export const isMove = (tool: ToolFacts): boolean => hasAnyWord(tool.name, MOVE_WORDS);

export const isFileOverwrite = (tool: ToolFacts, args: JsonObject): boolean =>
  splitWords(tool.name).join(' ') === 'write file' && !isAppend(tool, args) && !isDryRun(tool, args);

export const isContentArgument = (name: string): boolean => CONTENT_WORDS.has(splitArgumentName(name).at(-1) ?? '');

function isExplicitWrite(tool: ToolFacts, args: JsonObject): boolean {
  const actions = ACTION_ARGUMENTS.map((name) => args[name]).filter(
    (value) => typeof value === 'string' && /^\w+$/.test(value),
  );
  return hasAnyWord([tool.name, ...actions].join(' '), DESTRUCTIVE_WORDS) || args['overwrite'] === true;
}

/** For a tool that returned a document: true when this call of it, with no content to write, reads it again. */
export const isRepeatedRead = (tool: ToolFacts, args: JsonObject): boolean =>
  !isExplicitWrite(tool, args) && !Object.keys(args).some((name) => isContentArgument(name) || /^new/i.test(name));

/** `target` is one of the targets in `args`, and `documentNouns` is the type of the document that it matched. */
export function canDestroyContent(tool: ToolFacts, args: JsonObject, target: Target, documentNouns: string[]): boolean {
  if (isAppend(tool, args)) return false;
  const objectNoun = toSingular(getToolNouns(tool.name).at(-1) ?? '');
  const isDocumentObject = documentNouns.includes(objectNoun);
  if (ATTACHMENT_NOUNS.has(objectNoun) && !isDocumentObject) return false;
  if (isExplicitWrite(tool, args)) return true;
  if (target.kind === 'singleton') return false;
  if (target.kind === 'path') {
    if (/^https?:/i.test(target.name)) return /^post$/i.test(String(args['method']));
    const isCopySource =
      hasAnyWord(tool.name, COPY_WORDS) && !target.isDestination && /source|src|from/i.test(Object.keys(args).join());
    return !isCopySource && !splitWords(tool.name).includes('append');
  }
  if (hasAnyWord(tool.name, ADDITIVE_WORDS)) return false;
  if (hasAnyWord(tool.name, CREATE_WORDS)) return isDocumentObject;
  // A tool of unknown purpose, such as `run_workflow`, cannot replace content unless it receives some.
  return Object.entries(args).some(
    ([name, value]) => isContentArgument(name) || (typeof value === 'object' && value !== null),
  );
}
