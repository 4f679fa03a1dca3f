// A scripted mock of the Gemini API, for the real Gemini CLI.
import { join } from 'node:path';
import { sendEvents, sendJson, startJsonServer } from './json-server.ts';
import { projectRoot } from './paths.ts';

/** Run it with `node`. */
export const geminiScript = join(projectRoot, 'node_modules/@google/gemini-cli/bundle/gemini.js');

/** Belongs in `.gemini/settings.json`. Without it the CLI exits with 41. */
export const GEMINI_SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
};

export interface GeminiRequest {
  model: string;
  body: any;
  /** The names of the declared tools. */
  tools: string[];
  /** The results of all tool calls so far. */
  toolResults: { name: string; response: any }[];
}

export type GeminiReply = { text: string } | { call: string; args: object } | { status: number; message: string };

/** `script` returns each turn's reply. Pass the CLI `-m MODEL`, or it first sends a model routing request. */
export async function startGeminiMock(script: (request: GeminiRequest) => GeminiReply | Promise<GeminiReply>) {
  const requests: GeminiRequest[] = [];
  const server = await startJsonServer(async ({ path, body }, response) => {
    const [, model = '', method] = /\/models\/([^:]+):(\w+)/.exec(path) ?? [];
    if (method === 'countTokens') return sendJson(response, 200, { totalTokens: 1 });
    if (!method) return sendJson(response, 404, { error: { code: 404, message: 'Not found' } });

    const parts = body.contents.flatMap((content: any) => content.parts);
    const declarations = (body.tools ?? []).flatMap((tool: any) => tool.functionDeclarations ?? []);
    const request = {
      model,
      body,
      tools: declarations.map(({ name }: any) => name),
      toolResults: parts.flatMap((part: any) => part.functionResponse ?? []),
    };
    requests.push(request);
    const reply = await script(request);
    if ('status' in reply) {
      return sendJson(response, reply.status, { error: { code: reply.status, message: reply.message } });
    }
    const part = 'text' in reply ? reply : { functionCall: { name: reply.call, args: reply.args } };
    const event = { candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] };
    if (method === 'generateContent') return sendJson(response, 200, event);
    sendEvents(response, [event]);
  });
  return {
    requests,
    /** Points the CLI at this mock. */
    environment: { GOOGLE_GEMINI_BASE_URL: server.url, GEMINI_API_KEY: 'mock-key' },
    close: () => server.close(),
  };
}
