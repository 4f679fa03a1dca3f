// Gives the model the full definition of a tool that was listed in brief. docs/tool-definitions.md has the rules.
import { toObject, type JsonObject } from '../../common/json.ts';
import { appendElement, setMember } from '../../jsonrpc/json-edits.ts';
import { createCallKey, INVALID_PARAMS, type Reply } from '../../jsonrpc/messages.ts';
import { computeDigest, type Recipient } from '../guard/partial-reads.ts';
import { MIN_MODEL_TURN_MS, StopLog } from '../guard/stop-log.ts';
import type { Stop, WriteAttempt } from '../guard/write-guard.ts';
import { joinTextBlocks } from '../result-size.ts';

/** Short, since most clients do not report which conversation a call belongs to. Using the tool does not extend it. */
const DISCLOSURE_TTL_MS = 10 * 60_000;
const CONVERSATION_ID_PATTERN = /(?:conversation|thread|session)_?id$/i;
const ARGUMENT_ERROR_PATTERN =
  /invalid|validat|required|missing|must |expected|unknown|unrecogni|unsupported|malformed|argument|parameter|pars(?:e|ing)|syntax|bad request|\b(?:400|422)\b/i;

/** `params` are those of the request, whose `_meta` may identify the conversation. */
function createToolKey(server: string, toolName: string, params: JsonObject): string {
  const conversationIds = Object.entries(toObject(params['_meta'])).filter(
    ([key, value]) => typeof value === 'string' && CONVERSATION_ID_PATTERN.test(key),
  );
  return computeDigest(JSON.stringify(['definition', server, toolName, conversationIds]));
}

/** Records which definitions were delivered, and stops a modifying call that was written without its definition. */
export class DefinitionGate {
  readonly #stopLog: StopLog;

  constructor(home: string) {
    this.#stopLog = new StopLog(home, DISCLOSURE_TTL_MS);
  }

  /** Returns undefined when the call may proceed. */
  checkCall(call: WriteAttempt, params: JsonObject, definition: string): Stop | undefined {
    const { server, tool, recipient } = call;
    const toolKey = createToolKey(server, tool.name, params);
    const repeatKey = computeDigest(createCallKey(toolKey, call.arguments));
    const latestTime = call.receivedAt - (call.isModelCall ? MIN_MODEL_TURN_MS : 0);
    if ([toolKey, repeatKey].some((key) => this.#stopLog.wasDelivered(key, recipient, latestTime))) return undefined;
    return {
      message: `Winnow did not run this call, since ${tool.name} was listed in brief. Nothing was changed. Check the arguments against its full definition, then call it again and it will run.\n${definition}`,
      markDelivered: () => {
        this.#stopLog.recordStop(toolKey, recipient, false);
        // A new relay usually means a new conversation, so only the identical call is recognised after a restart.
        this.#stopLog.recordStop(repeatKey, recipient, call.canStore);
      },
    };
  }

  recordLookup(server: string, toolName: string, params: JsonObject, recipient: Recipient): void {
    this.#stopLog.recordStop(createToolKey(server, toolName, params), recipient, false);
  }
}

/** Returns the line of `reply` with `definition` appended, or undefined unless it is an error about the arguments. */
export function appendDefinition({ line, message }: Reply, definition: string): Buffer | undefined {
  const text = `The tool's full definition: ${definition}`;
  const { code, message: errorMessage } = toObject(message?.['error']);
  if (typeof errorMessage === 'string' && (code === INVALID_PARAMS || ARGUMENT_ERROR_PATTERN.test(errorMessage)))
    return setMember(line, ['error'], 'message', JSON.stringify(`${errorMessage}\n${text}`));
  const result = toObject(message?.['result']);
  if (result['isError'] !== true || !ARGUMENT_ERROR_PATTERN.test(joinTextBlocks(result))) return undefined;
  return appendElement(line, ['result', 'content'], JSON.stringify({ type: 'text', text }));
}
