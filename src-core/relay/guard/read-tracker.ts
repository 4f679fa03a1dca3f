// Records what each result showed of a document, and releases the document once all of it was seen.
import type { Span } from '../../api/call.ts';
import type { PartialResult } from '../../api/engine-service.ts';
import { isFileRead, isListingTool } from '../../api/path-arguments.ts';
import { splitWords } from '../../common/words.ts';
import { getToolNouns } from '../tool-kinds.ts';
import {
  computeDigest,
  createRandomId,
  isSameRecipient,
  mergeSpans,
  type PartialRead,
  type PartialReadRegistry,
  type Recipient,
} from './partial-reads.ts';
import { getLocalFileSize, isAbsolutePath } from './paths.ts';
import {
  computeMovedTarget,
  createStatedTargets,
  findCallTargets,
  isSameTarget,
  toSingular,
  type CallTargets,
  type Target,
} from './targets.ts';
import type { GuardedCall } from './write-guard.ts';
import { isFileOverwrite } from './write-effects.ts';

/** A result below this fraction of the document's length is taken for an error message or a summary. */
const MIN_REREAD_RATIO = 0.5;
/** Beyond this, further spans are not recorded, which can only cause a stop. */
const MAX_SPAN_COUNT = 2000;
/** Small results are processed in batches, after their replies. */
const BATCH_DELAY_MS = 200;
const MAX_BATCH_SIZE = 200;
const MAX_DEFERRED_LENGTH = 4096;
const MAX_ERROR_LINE_LENGTH = 4096;
const FULL_READ_TOOL_PATTERN = /^read (?:text |multiple )?files?$/;
const ERROR_PATTERN =
  /\b(?:[Ee]rror|ERROR|E[A-Z]{4,}|[Ff]ailed|[Cc]annot|[Cc]ould not|[Uu]nable|denied|[Nn]ot found|[Nn]o such)\b/;

interface WholeResult {
  call: GuardedCall;
  text: string;
  time: number;
}

export class ReadTracker {
  readonly #registry: PartialReadRegistry;
  #pendingResults: WholeResult[] = [];
  #batchTimer: NodeJS.Timeout | undefined;

  constructor(registry: PartialReadRegistry) {
    this.#registry = registry;
  }

  /** Returns false when a document in the result needs guarding and the store does not hold its entry. */
  recordPartialResult(call: GuardedCall, result: PartialResult, handle: string | undefined): boolean {
    this.flush();
    const { tool, recipient } = call;
    const callTargets = findCallTargets(call.server, tool.name, call.arguments);
    const { server, scope, documents, options, scripts } = callTargets;
    const isFile = isFileRead(tool.name, call.arguments) || (scripts.length > 0 && documents[0]?.[0]?.kind === 'path');
    const collectionNoun = isFile ? undefined : findCollectionNoun(tool.name);
    const isGuarded =
      isFile ||
      result.kind === 'document' ||
      (result.kind === 'records' && (collectionNoun !== undefined || !isListingTool(tool.name)));
    if (!isGuarded) return true;

    const isBatch = documents.length > 1;
    const statedTargets = isBatch ? [] : createStatedTargets(tool.name, result.statedIds);
    const earlierReads = this.#registry.list(recipient);
    const outcomes = documents.map((targets) => {
      const read: PartialRead = {
        id: createRandomId(),
        time: Date.now(),
        recipient,
        server,
        scope,
        targets: [...targets, ...statedTargets],
        tool: tool.name,
        optionsDigest: digestOptions(options),
        isBatch,
        collectionNoun,
        handle,
        textLength: result.textLength,
        shownSpans: [],
      };
      const superseded = earlierReads.filter((earlier) => isSupersededBy(earlier, read));
      const earlierSpans = superseded.flatMap((earlier) => (earlier.handle === handle ? earlier.shownSpans : []));
      return this.#saveRead(read, [...earlierSpans, ...result.shownSpans], superseded, call.canStore);
    });
    return outcomes.every(Boolean);
  }

  /** `text` is a result that the model received in full. A short one is processed later, so that it costs no I/O. */
  recordWholeResult(call: GuardedCall, text: string): void {
    if (
      this.#pendingResults.push({ call, text, time: Date.now() }) >= MAX_BATCH_SIZE ||
      text.length > MAX_DEFERRED_LENGTH
    )
      this.flush();
    else this.#batchTimer ??= setTimeout(() => this.flush(), BATCH_DELAY_MS).unref();
  }

  /** Adds what a `winnow_query` reply showed of the original `handle`. */
  recordQueryResult(recipient: Recipient, handle: string, shownSpans: Span[], canStore: boolean): void {
    this.flush();
    const reads = this.#registry
      .list(recipient)
      .filter((read) => read.handle === handle && read.recipient.clientName === recipient.clientName);
    // A client may use any server's `winnow_query`. But two sessions that received the same result also share its handle.
    const localReads = reads.filter((read) => read.recipient.relayId === recipient.relayId);
    for (const read of localReads.length > 0 ? localReads : reads) {
      this.#saveRead(read, [...read.shownSpans, ...shownSpans], [read], canStore && this.#registry.isStored(read));
    }
  }

  /** Guards moved files under their new paths. The old paths stay guarded, since the move may fail. */
  recordMove(call: GuardedCall, { targets }: CallTargets): void {
    const paths = targets.filter(({ kind }) => kind === 'path');
    const destination = paths.find(({ isDestination }) => isDestination) ?? paths.at(-1);
    const sources = paths.filter((path) => path !== destination);
    for (const read of this.#registry.list(call.recipient)) {
      const movedTargets = read.targets
        .filter(({ kind }) => kind === 'path')
        .flatMap((target) => sources.flatMap((source) => computeMovedTarget(target, source, destination!) ?? []));
      if (movedTargets.length === 0) continue;
      const movedRead = { ...read, id: createRandomId(), time: Date.now(), targets: movedTargets };
      this.#registry.add(movedRead, call.canStore && this.#registry.isStored(read));
    }
  }

  /** Applies the pending whole results. */
  flush(): void {
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    const byClient = Map.groupBy(this.#pendingResults.splice(0), ({ call }) => call.recipient.clientName);
    for (const results of byClient.values()) {
      const reads = this.#registry.list(results[0]!.call.recipient);
      if (reads.length > 0) for (const result of results) this.#releaseReads(result, reads);
    }
  }

  #releaseReads({ call, text, time }: WholeResult, reads: PartialRead[]): void {
    const { tool, recipient } = call;
    const isOverwrite = isFileOverwrite(tool, call.arguments);
    const isFullReadTool = FULL_READ_TOOL_PATTERN.test(splitWords(tool.name).join(' '));
    if (!isOverwrite && !isFullReadTool && !reads.some((read) => read.tool === tool.name)) return;
    const callTargets = findCallTargets(call.server, tool.name, call.arguments);
    const { documents, options } = callTargets;
    const optionsDigest = isOverwrite ? '' : digestOptions(options);
    for (const targets of documents) {
      for (const read of reads) {
        if (read.time > time || !isExactMatch(read, targets, callTargets)) continue;
        // The first lines of a file, or its metadata, also pass whole.
        const isFullRead =
          (isFullReadTool && options === '') || (tool.name === read.tool && optionsDigest === read.optionsDigest);
        const isReleased = isOverwrite
          ? !hasInlineError(text, targets[0]!, false)
          : isFullRead && isDocumentText(text, targets[0]!, read, documents.length > 1);
        if (isReleased) this.#registry.release(read, recipient);
      }
    }
  }

  /** Replaces `superseded` by `read` with `spans`, or by nothing when `spans` cover the whole text. */
  #saveRead(read: PartialRead, spans: Span[], superseded: PartialRead[], canStore: boolean): boolean {
    const shownSpans = mergeSpans(spans).slice(0, MAX_SPAN_COUNT);
    const isComplete = shownSpans[0]?.start === 0 && shownSpans[0].end >= read.textLength;
    const isSaved = isComplete || this.#registry.add({ ...read, shownSpans }, canStore);
    for (const earlier of superseded) {
      if (isSaved || !this.#registry.isStored(earlier)) this.#registry.remove(earlier);
    }
    if (isComplete && !read.isBatch) {
      for (const other of this.#registry.list(read.recipient)) {
        if (isCoveredBy(other, read)) this.#registry.release(other, read.recipient);
      }
    }
    return isSaved;
  }
}

const digestOptions = (options: string): string => options && computeDigest(options);

/** Returns `comments` for `get_issue_comments`, and undefined for `get_issue` or `get_file_contents`. */
function findCollectionNoun(toolName: string): string | undefined {
  const noun = getToolNouns(toolName).at(-1) ?? '';
  return toSingular(noun) !== noun && !/^(?:contents|details)$/.test(noun) ? noun : undefined;
}

/** Stricter than `isSameTarget`: `notes.md` may be another file than `old/notes.md`, or than another server's. */
function isExactMatch(read: PartialRead, targets: Target[], namespace: Pick<CallTargets, 'server' | 'scope'>): boolean {
  return read.targets.some((readTarget) =>
    targets.some(
      (target) =>
        target.forms.some(
          (form) => readTarget.forms.includes(form) && (read.server === namespace.server || isAbsolutePath(form)),
        ) && isSameTarget(readTarget, read, target, namespace),
    ),
  );
}

/** True when the result of `later` holds everything that the result of `earlier` held of the document. */
function isCoveredBy(earlier: PartialRead, later: PartialRead): boolean {
  if (!isExactMatch(earlier, later.targets, later)) return false;
  if (later.handle !== undefined && earlier.handle === later.handle) return true;
  const isSameRequest = earlier.tool === later.tool && earlier.optionsDigest === later.optionsDigest;
  const isFullRead = later.optionsDigest === '' && FULL_READ_TOOL_PATTERN.test(splitWords(later.tool).join(' '));
  // A batch may hold an error in place of this document.
  return (
    !later.isBatch &&
    (isSameRequest || isFullRead) &&
    (earlier.isBatch || later.textLength >= MIN_REREAD_RATIO * earlier.textLength)
  );
}

const isSupersededBy = (earlier: PartialRead, later: PartialRead): boolean =>
  isCoveredBy(earlier, later) && isSameRecipient(earlier.recipient, later.recipient);

/** False when `text` is probably an error that the server reported without `isError`. */
function isDocumentText(text: string, target: Target, read: PartialRead, isBatch: boolean): boolean {
  const fileSize = target.kind === 'path' ? getLocalFileSize(target.name) : undefined;
  if (!isBatch && fileSize === Buffer.byteLength(text)) return true;
  if (hasInlineError(text, target, isBatch)) return false;
  if (fileSize !== undefined) return Buffer.byteLength(text) >= MIN_REREAD_RATIO * fileSize;
  return read.isBatch || text.length >= MIN_REREAD_RATIO * read.textLength;
}

/** In a batch, an error line names its target. Otherwise it is the first line of a short result. */
function hasInlineError(text: string, { name }: Target, isBatch: boolean): boolean {
  const lines = isBatch
    ? text.split('\n').filter((line) => line.includes(name))
    : text.length <= MAX_ERROR_LINE_LENGTH
      ? text.split('\n', 1)
      : [];
  return lines.some((line) => ERROR_PATTERN.test(line.replaceAll(name, '')));
}
