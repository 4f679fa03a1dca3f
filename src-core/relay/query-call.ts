import { HANDLE_PATTERN } from '../api/markers.ts';
import { QUERY_TOOL } from '../api/tool-definitions.ts';
import { runWithTimeout } from '../common/async.ts';
import { getErrorMessage } from '../common/errors.ts';
import { toObject } from '../common/json.ts';
import { createTextResultLine } from '../jsonrpc/messages.ts';
import type { PendingRequest } from './pending-request.ts';
import { QUERY_TIMEOUT_MS } from './timeouts.ts';
import { getRecipient, type CallContext } from './tool-call.ts';

/** Answers `winnow_query`, which never reaches the server. */
export async function answerQuery(context: CallContext, request: PendingRequest): Promise<void> {
  const { engine, guard, serverName: server, shutdownSignal } = context;
  const query = { server, arguments: toObject(request.params['arguments']), clientName: request.clientName };
  const { tool, handle } = query.arguments;
  // A model may fill every optional argument, with an empty string for those that it does not need.
  if (typeof tool === 'string' && tool !== '' && !HANDLE_PATTERN.test(String(handle)))
    return answerDefinitionQuery(context, request, tool);
  try {
    const { blocks, isError, shown } = await runWithTimeout(
      { timeoutMs: QUERY_TIMEOUT_MS, signals: [request.signal, shutdownSignal] },
      (signal) => engine.query(query, signal),
    );
    if (shown && request.isOpen) {
      const canStore = !context.getSettings().isFailClosed;
      guard.tracker.recordQueryResult(getRecipient(context, request), shown.handle, shown.spans, canStore);
    }
    // The original may have been stored before masking was on, or by another server.
    context.masking.maskLine(createTextResultLine(request, blocks, isError), (outcome) =>
      request.close('failure' in outcome ? createTextResultLine(request, [outcome.failure], true) : outcome.line),
    );
  } catch (error) {
    const cause = error instanceof DOMException ? 'It took too long.' : getErrorMessage(error);
    const text = `Winnow could not read the stored result. ${cause} Try a simpler query, or call the original tool again.`;
    request.close(createTextResultLine(request, [text], true));
  }
}

async function answerDefinitionQuery(context: CallContext, request: PendingRequest, name: string): Promise<void> {
  const { catalog, catalogLoader, definitionGate, reporter, serverName: server } = context;
  const startedAt = performance.now();
  await catalogLoader.loadTool(name, request.params);
  if (!request.isOpen) return;
  const definition = catalog.findDefinition(name);
  const text =
    definition?.text ??
    `The server ${server} lists no tool ${JSON.stringify(name)}. Use the ${QUERY_TOOL.name} of the server that lists it.`;
  if (definition)
    definitionGate.recordLookup(server, definition.toolName, request.params, getRecipient(context, request));
  request.close(createTextResultLine(request, [text], !definition));
  if (context.getSettings().isFailClosed) return;
  reporter.reportCall({
    time: Date.now(),
    server,
    tool: definition?.toolName ?? QUERY_TOOL.name,
    intent: JSON.stringify({ tool: name }),
    decision: 'query',
    reason: definition ? 'definition' : 'bad-query',
    characters: text.length,
    addedMs: performance.now() - startedAt,
  });
}
