// Identifies the files and documents that a call reads or writes, from its tool name and arguments.
import type { StatedId } from '../../api/engine-service.ts';
import { classifyPathArgument, splitArgumentName } from '../../api/path-arguments.ts';
import { isJsonObject, type JsonObject } from '../../common/json.ts';
import { createWordSet } from '../../common/words.ts';
import { getToolNouns } from '../tool-kinds.ts';
import { findPrintedPath, isAbsolutePath, isSamePath, normalizePath } from './paths.ts';

const ID_WORDS = createWordSet(
  'id ids iid uid uids uuid guid gid sid arn key slug title name number page doc document note identifier',
);
const NUMERIC_ID_WORDS = createWordSet('id ids iid uid gid number');
/** These name the container of a document, which its siblings share. */
const SCOPE_WORDS = createWordSet(
  'owner repo repository project org workspace space cloud site drive vault bucket user team namespace account ' +
    'tenant session parent',
);
const SCRIPT_WORDS = createWordSet('command cmd script patch diff');
const DESTINATION_WORDS = createWordSet('destination dest target to new');
/** These do not distinguish one type of resource from another. */
const GENERIC_NOUNS = createWordSet(
  'document doc item record content object resource entity entry data detail body payload param input request ' +
    'metadata meta spec arg field property update operation text json',
);
const MAX_ARGUMENT_DEPTH = 6;
const MAX_NAME_LENGTH = 2048;
/** An id of this length with a digit is unlikely to name two resources. */
const MIN_UNIQUE_ID_LENGTH = 8;

export interface Target {
  /** A `singleton` is a document without an id, such as the one that `get_config` and `set_config` share. */
  kind: 'path' | 'id' | 'singleton';
  /** As the caller spelled it. */
  name: string;
  /** The normalized values under which it is compared. */
  forms: string[];
  /** The resource type of an id, in the singular: `[issue]` for `issue_number`. */
  nouns: string[];
  isDestination?: boolean;
}

/** What limits the meaning of a relative path or a short id. */
export interface Namespace {
  server: string;
  /** Normalized values by argument name, such as `{ repo: 'site' }`. */
  scope: Record<string, string>;
}

export interface CallTargets extends Namespace {
  /** One list for each document that the call would read, with all names of that document. */
  documents: Target[][];
  /** Every path and id among the arguments, at any depth. */
  targets: Target[];
  /** Commands and patches, which name files inside their text. */
  scripts: string[];
  /** The remaining arguments, which may select a part of a document. Empty when there are none. */
  options: string;
}

interface Argument {
  name: string;
  value: unknown;
  /** The name of the enclosing object; unset at the top level. */
  parentName?: string;
  isInArray: boolean;
}

export const toSingular = (word: string): string => word.replace(/ies$/, 'y').replace(/(?<![su])s$/, '');
const isGenericNoun = (word: string): boolean => GENERIC_NOUNS.has(toSingular(word));

export function findCallTargets(server: string, toolName: string, args: JsonObject): CallTargets {
  const toolNouns = getToolNouns(toolName).map(toSingular);
  const allArguments = flattenArguments(args);
  const hasTopLevelId = allArguments.some(
    (argument) => argument.parentName === undefined && classifyArgument(argument, toolNouns) === 'id',
  );
  const paths: Target[] = [];
  const ids: Target[] = [];
  const scripts: string[] = [];
  const options: string[] = [];
  const scope = new Map<string, string>();
  for (const argument of allArguments) {
    const { name, value, parentName, isInArray } = argument;
    const kind = classifyArgument(argument, toolNouns);
    const text = String(value);
    const words = splitArgumentName(name);
    if (kind === 'path') {
      paths.push({ ...createPathTarget(text), isDestination: words.some((word) => DESTINATION_WORDS.has(word)) });
    } else if (kind === 'id') {
      const parentNouns = splitArgumentName(parentName ?? '').map(toSingular);
      // `assignee.id` beside a top-level id, or `panels[].id`, names another resource than the tool's own.
      const isOtherResource = (hasTopLevelId || isInArray) && !parentNouns.every(isGenericNoun);
      ids.push(createIdTarget(name, text, isOtherResource ? parentNouns : [...parentNouns, ...toolNouns]));
    } else if (kind === 'script') scripts.push(text);
    else options.push(`${name}=${text.slice(0, MAX_NAME_LENGTH)}`);
    const isContainerId = kind === 'id' && words.length > 1 && !toolNouns.includes(toSingular(words.at(-2)!));
    if ((kind === 'scope' || isContainerId) && parentName === undefined && !isInArray)
      scope.set(words.join(' '), normalizeId(text));
  }

  // In `get_row(table_id, row_id)`, only `row_id` identifies the document.
  const primaryIds = ids.filter(({ nouns }) => nouns.includes(toolNouns.at(-1) ?? ''));
  const singletons = paths.length === 0 && !hasTopLevelId ? createSingletonTargets(toolName) : [];
  const printedPaths = scripts.flatMap((script) => findPrintedPath(script) ?? []).map(createPathTarget);
  const readPaths = [...printedPaths, ...paths];
  const readIds = primaryIds.length > 0 ? primaryIds : ids.length > 0 ? ids : singletons;
  return {
    server,
    scope: Object.fromEntries(scope),
    documents: readPaths.length > 0 ? readPaths.map((path) => [path]) : readIds.length > 0 ? [readIds] : [],
    targets: [...paths, ...ids, ...singletons],
    scripts,
    options: options.sort().join('\n'),
  };
}

/** Keeps the values that name the result of `toolName` itself: `uid`, `path` or `workflowId`, but not `authorId`. */
export function createStatedTargets(toolName: string, statedIds: StatedId[]): Target[] {
  const toolNouns = getToolNouns(toolName).map(toSingular);
  const paths = statedIds.filter(({ key }) => /^(?:path|url)$/i.test(key)).map(({ value }) => createPathTarget(value));
  const ids = statedIds
    .filter(({ key, value }) => classifyArgument({ name: key, value, isInArray: false }, toolNouns) === 'id')
    .map(({ key, value }) => createIdTarget(key, value, toolNouns))
    .filter(({ nouns }) => nouns.every((noun) => toolNouns.includes(noun) || isGenericNoun(noun)));
  return [...ids, ...paths];
}

/** True when the two targets may name the same document. */
export function isSameTarget(
  first: Target,
  firstNamespace: Namespace,
  second: Target,
  secondNamespace: Namespace,
): boolean {
  if (first.kind !== second.kind) return false;
  const isPath = first.kind === 'path';
  return first.forms.some((firstForm) =>
    second.forms.some((secondForm) => {
      if (isPath ? !isSamePath(firstForm, secondForm) : firstForm !== secondForm) return false;
      if (isPath ? isAbsolutePath(firstForm) && isAbsolutePath(secondForm) : isUniqueId(first, firstForm)) return true;
      if (hasConflictingScope(firstNamespace, secondNamespace)) return false;
      if (isPath) return canShareFiles(firstNamespace, secondNamespace);
      const [firstNouns, secondNouns] = [first, second].map(({ nouns }) =>
        nouns.filter((noun) => !isGenericNoun(noun)),
      ) as [string[], string[]];
      const hasSharedNoun = firstNouns.some((noun) => secondNouns.includes(noun));
      if (firstNamespace.server === secondNamespace.server)
        return hasSharedNoun || firstNouns.length === 0 || secondNouns.length === 0;
      // Every service has a record number 7, so across servers a number needs an equal scope as well.
      return hasSharedNoun && (!/^\d{1,5}$/.test(firstForm) || hasSharedScope(firstNamespace, secondNamespace));
    }),
  );
}

/** Returns the path of `target` after `source` has moved. Returns undefined unless `source` is `target` or its ancestor. */
export function computeMovedTarget(target: Target, source: Target, destination: Target): Target | undefined {
  for (const segments of target.forms.map((form) => form.split('/'))) {
    for (let end = segments.length; end > 0; end--) {
      const ancestor = segments.slice(0, end).join('/');
      if (!source.forms.some((form) => isSamePath(ancestor, form))) continue;
      const remainder = segments.slice(end);
      const spelledRemainder = remainder.length > 0 ? target.name.split(/[/\\]/).slice(-remainder.length) : [];
      return {
        ...target,
        name: [destination.name, ...spelledRemainder].join('/'),
        forms: destination.forms.map((form) => [form, ...remainder].join('/')),
      };
    }
  }
  return undefined;
}

function flattenArguments(args: JsonObject): Argument[] {
  const leaves: Argument[] = [];
  function visit(argument: Argument, depth: number): void {
    const { name: parentName, value, isInArray } = argument;
    if (depth > MAX_ARGUMENT_DEPTH) return;
    if (Array.isArray(value)) for (const item of value) visit({ ...argument, value: item, isInArray: true }, depth + 1);
    else if (!isJsonObject(value)) leaves.push(argument);
    else
      for (const [name, member] of Object.entries(value))
        visit({ name, value: member, parentName, isInArray }, depth + 1);
  }
  for (const [name, value] of Object.entries(args)) visit({ name, value, isInArray: false }, 1);
  return leaves;
}

function classifyArgument(
  { name, value, parentName }: Argument,
  toolNouns: string[],
): 'path' | 'id' | 'script' | 'scope' | 'option' {
  const words = splitArgumentName(name);
  const lastWord = words.at(-1) ?? '';
  if (typeof value === 'string' && SCRIPT_WORDS.has(lastWord)) return 'script';
  const isName =
    typeof value === 'number' || (typeof value === 'string' && value !== '' && value.length <= MAX_NAME_LENGTH);
  if (!isName) return 'option';
  // For `get_project`, the project is the document.
  const isScope = parentName === 'parent' || words.some((word) => SCOPE_WORDS.has(word) && word !== toolNouns.at(-1));
  if (isScope) return 'scope';
  if (typeof value === 'number')
    return NUMERIC_ID_WORDS.has(lastWord) && !/line|page.?number/i.test(name) ? 'id' : 'option';
  const pathKind = classifyPathArgument(name);
  if (pathKind === 'endpoint') return /^\d[\d/:.TZ +-]*$|^now\b/.test(value) ? 'option' : 'path';
  if (pathKind === 'path' || pathKind === 'url') return 'path';
  return pathKind === 'fileId' || ID_WORDS.has(lastWord) || lastWord === toolNouns.at(-1) ? 'id' : 'option';
}

const createPathTarget = (name: string): Target => ({ kind: 'path', name, forms: normalizePath(name), nouns: [] });

/** `defaultNouns` applies when `argumentName` has no qualifier, as with `id`. */
function createIdTarget(argumentName: string, name: string, defaultNouns: string[]): Target {
  const qualifiers = splitArgumentName(argumentName).slice(0, -1).map(toSingular);
  return { kind: 'id', name, forms: [normalizeId(name)], nouns: qualifiers.length > 0 ? qualifiers : defaultNouns };
}

function createSingletonTargets(toolName: string): Target[] {
  const name = getToolNouns(toolName).at(-1);
  return name === undefined ? [] : [{ kind: 'singleton', name, forms: [name], nouns: [] }];
}

/** Services accept a UUID with or without its dashes. */
const normalizeId = (id: string): string => (/^[\da-f-]{36}$/i.test(id) ? id.replaceAll('-', '') : id).toLowerCase();

const isUniqueId = ({ kind }: Target, form: string): boolean =>
  kind === 'id' && form.length >= MIN_UNIQUE_ID_LENGTH && /\d/.test(form) && !/\s/.test(form);

/** False when only one side addresses a hosted repository or bucket, whose `README.md` is not the local one. */
export const canShareFiles = (first: Namespace, second: Namespace): boolean =>
  first.server === second.server || isHosted(first) === isHosted(second);

const isHosted = ({ scope }: Namespace): boolean => ['repo', 'repository', 'bucket'].some((name) => name in scope);

const hasConflictingScope = (first: Namespace, second: Namespace): boolean =>
  Object.entries(first.scope).some(
    ([name, value]) => Object.hasOwn(second.scope, name) && second.scope[name] !== value,
  );

const hasSharedScope = (first: Namespace, second: Namespace): boolean =>
  Object.keys(first.scope).some(
    (name) => Object.hasOwn(second.scope, name) && name.split(' ').some((word) => SCOPE_WORDS.has(word)),
  );
