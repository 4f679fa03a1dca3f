// Stops, once, a call that could destroy content which the model has not seen. docs/write-guard.md has the rules.
import type { ToolFacts } from '../../api/call.ts';
import { GAP, hasViewMarker } from '../../api/markers.ts';
import { QUERY_TOOL } from '../../api/tool-definitions.ts';
import type { JsonObject } from '../../common/json.ts';
import { splitWords } from '../../common/words.ts';
import { createCallKey } from '../../jsonrpc/messages.ts';
import { getToolNouns } from '../tool-kinds.ts';
import { areEditsWithinShownText, parseEdits, type Edit, type ShownOriginal } from './edits.ts';
import { computeDigest, PartialReadRegistry, type PartialRead, type Recipient } from './partial-reads.ts';
import { canScriptModify } from './paths.ts';
import { ReadTracker } from './read-tracker.ts';
import { MIN_MODEL_TURN_MS, StopLog } from './stop-log.ts';
import { canShareFiles, findCallTargets, isSameTarget, toSingular, type CallTargets } from './targets.ts';
import { canDestroyContent, isDryRun, isMove, isRepeatedRead } from './write-effects.ts';

/** A different call that follows a stop sooner than this was issued before the model could read the reason. */
const MIN_REWORDED_DELAY_MS = 2000;
/** A longer original is not loaded to check an edit, since that would stall the relay. */
const MAX_EDIT_CHECK_LENGTH = 32 * 2 ** 20;
const MAX_INSERTION_COUNT = 100;

export interface GuardedCall {
  server: string;
  tool: ToolFacts;
  arguments: JsonObject;
  recipient: Recipient;
  /** False when the settings forbid storing anything about this call. */
  canStore: boolean;
}

export interface WriteAttempt extends GuardedCall {
  canModify: boolean;
  /** In milliseconds since 1970. */
  receivedAt: number;
  /** The client identified the call as one that its model issued. */
  isModelCall: boolean;
}

export interface Stop {
  message: string;
  /** Call this as the message is sent. Only a call that arrives afterwards can confirm it. */
  markDelivered(): void;
}

export class WriteGuard {
  readonly tracker: ReadTracker;
  readonly #home: string;
  readonly #registry: PartialReadRegistry;
  readonly #stopLog: StopLog;
  /** The `newText` of recent edits that were forwarded, which a later edit may replace again. */
  #insertions: { readId: string; text: string }[] = [];
  /** Edit checks run in sequence, so that edits reach the server in the order in which they were sent. */
  #lastEditCheck: Promise<unknown> = Promise.resolve();

  constructor(home: string, getRetentionDays: () => number) {
    this.#home = home;
    this.#registry = new PartialReadRegistry(home, getRetentionDays);
    this.#stopLog = new StopLog(home);
    this.tracker = new ReadTracker(this.#registry);
  }

  /** Returns undefined when the call may proceed. Returns a promise only when an edit is checked against its original. */
  checkCall(call: WriteAttempt): Stop | undefined | Promise<Stop | undefined> {
    const { tool, arguments: args } = call;
    const callKey = createCallKey(tool.name, args);
    const hasMarker = hasViewMarker(callKey);
    const isWrite = call.canModify && !isDryRun(tool, args);
    if (!isWrite) return hasMarker ? this.#stopUnlessConfirmed(call, callKey, [], false) : undefined;

    const callTargets = findCallTargets(call.server, tool.name, args);
    const reads = this.#findReadsAtRisk(call, callTargets);
    const edits = reads.length > 0 && !hasMarker ? parseEdits(args) : undefined;
    if (edits) {
      const check = this.#lastEditCheck.then(async () =>
        (await this.#acceptEdits(edits, reads)) ? undefined : this.#stopUnlessConfirmed(call, callKey, reads, false),
      );
      this.#lastEditCheck = check;
      return check;
    }
    const stop =
      reads.length > 0 || hasMarker ? this.#stopUnlessConfirmed(call, callKey, reads, !hasMarker) : undefined;
    if (!stop && isMove(tool)) this.tracker.recordMove(call, callTargets);
    return stop;
  }

  #findReadsAtRisk(call: WriteAttempt, callTargets: CallTargets): PartialRead[] {
    const { tool, arguments: args } = call;
    const { scripts } = callTargets;
    // Decided before the store is read, so that a call which can destroy nothing costs no I/O.
    const toolNouns = getToolNouns(tool.name).map(toSingular);
    const targets = callTargets.targets.filter((target) => canDestroyContent(tool, args, target, toolNouns));
    if (targets.length === 0 && scripts.length === 0) return [];
    this.tracker.flush();
    const callWords = splitWords([tool.name, ...Object.keys(args)].join(' '));
    return this.#registry.list(call.recipient).filter((read) => {
      if (read.collectionNoun !== undefined && !callWords.includes(read.collectionNoun)) return false;
      const collectionNouns = read.collectionNoun === undefined ? [] : [toSingular(read.collectionNoun)];
      const candidates = read.tool === tool.name && isRepeatedRead(tool, args) ? [] : targets;
      return read.targets.some(
        (readTarget) =>
          candidates.some(
            (target) =>
              isSameTarget(readTarget, read, target, callTargets) &&
              canDestroyContent(tool, args, target, [...readTarget.nouns, ...collectionNouns]),
          ) ||
          (readTarget.kind === 'path' &&
            canShareFiles(read, callTargets) &&
            scripts.some((script) => readTarget.forms.some((form) => canScriptModify(script, form)))),
      );
    });
  }

  async #acceptEdits(edits: Edit[], reads: PartialRead[]): Promise<boolean> {
    const originals = (await Promise.all(reads.map((read) => this.#loadOriginal(read)))).filter(
      (original) => original !== undefined,
    );
    const insertedTexts = this.#insertions
      .filter(({ readId }) => reads.some(({ id }) => id === readId))
      .map(({ text }) => text);
    if (!areEditsWithinShownText(edits, originals, insertedTexts)) return false;
    const insertions = edits.map(({ newText }) => ({ readId: reads.at(-1)!.id, text: newText }));
    this.#insertions = [...this.#insertions, ...insertions].slice(-MAX_INSERTION_COUNT);
    return true;
  }

  async #loadOriginal({ handle, textLength, shownSpans }: PartialRead): Promise<ShownOriginal | undefined> {
    if (handle === undefined || textLength > MAX_EDIT_CHECK_LENGTH) return undefined;
    try {
      const { readOriginal } = await import('../../store/originals.ts');
      const original = await readOriginal(this.#home, handle);
      return original && { text: original.blocks.join('\n'), shownSpans };
    } catch {
      return undefined;
    }
  }

  /** With `acceptsRewording`, another call of the same tool also confirms, since a model seldom repeats long text exactly. */
  #stopUnlessConfirmed(
    call: WriteAttempt,
    callKey: string,
    reads: PartialRead[],
    acceptsRewording: boolean,
  ): Stop | undefined {
    const { tool, recipient, receivedAt } = call;
    const hasMarker = hasViewMarker(callKey);
    const stopLog = this.#stopLog;
    const repeatKey = computeDigest([call.server, callKey, ...reads.map(({ id }) => id).sort()].join('\n'));
    const getKeys = (state: string): string[] => reads.map(({ id }) => `${state} ${id} ${tool.name}`);
    const wereAllDelivered = (keys: string[], minDelayMs: number): boolean =>
      keys.every((key) => stopLog.wasDelivered(key, recipient, receivedAt - minDelayMs));

    const isConfirmed =
      wereAllDelivered([repeatKey], call.isModelCall ? MIN_MODEL_TURN_MS : 0) ||
      (!hasMarker && wereAllDelivered(getKeys('confirmed'), -Infinity)) ||
      (acceptsRewording && wereAllDelivered(getKeys('stopped'), MIN_REWORDED_DELAY_MS));
    if (isConfirmed) {
      for (const key of getKeys('confirmed')) stopLog.recordStop(key, recipient, false);
      return undefined;
    }
    return {
      message: formatStopMessage(tool.name, reads, hasMarker),
      markDelivered() {
        stopLog.recordStop(repeatKey, recipient, call.canStore);
        for (const key of getKeys('stopped')) stopLog.recordStop(key, recipient, false);
      },
    };
  }
}

function formatStopMessage(toolName: string, reads: PartialRead[], hasMarker: boolean): string {
  const latestReads = new Map(reads.map((read) => [read.targets[0]!.name, read]));
  const reasons = [...latestReads].map(([name, { handle }]) => {
    const remedy =
      handle === undefined
        ? 'The result was longer than this client shows. To see the rest, read it in smaller parts.'
        : `To see it whole, read it again with intent "all", or page by page with ${QUERY_TOOL.name} (handle ${handle}).`;
    return `You have seen only part of ${JSON.stringify(name)}, so this could lose or change text that you have not seen. ${remedy}`;
  });
  if (hasMarker) {
    reasons.push(
      `The arguments hold a marker from a filtered view, such as ${GAP}, which stands for text that was left out. ` +
        'Read the original with intent "all" and use its real text.',
    );
  }
  const ending = 'If you are sure, repeat the same call and it will go ahead.';
  return [`Winnow stopped this ${toolName} call once. Nothing was changed.`, ...reasons, ending].join('\n');
}
