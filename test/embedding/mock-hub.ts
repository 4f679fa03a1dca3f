import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { TOKENIZER_FILE, WEIGHTS_FILE } from '../../src-core/embedding/model-files.ts';
import { startJsonServer } from '../support/json-server.ts';
import { createLookupModel, TOKENIZER } from './lookup-model.ts';

export const mockFiles: Record<string, Buffer> = {
  [TOKENIZER_FILE]: Buffer.from(JSON.stringify(TOKENIZER)),
  [WEIGHTS_FILE]: createLookupModel(),
};

export function writeModelFiles(directory: string, files: Record<string, Buffer | string> = mockFiles) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

export const mockSource = {
  name: 'example/model',
  revision: 'abc',
  files: Object.entries(mockFiles).map(([name, content]) => ({
    name,
    bytes: content.length,
    sha256: createHash('sha256').update(content).digest('hex'),
  })),
};

/** Serves the mock model as Hugging Face does: a redirect from `resolve`, then the bytes, with ranges. */
export async function startMockHub(files = mockFiles) {
  const hub = {
    /** The Range header of each request for the weights, or "whole". */
    requests: [] as string[],
    /** Overrides the response to a request for the weights. */
    sendWeights: undefined as ((response: ServerResponse) => unknown) | undefined,
  };
  const server = await startJsonServer(({ path: url, headers: { range } }, response) => {
    if (url === '/api/models/example/model?blobs=true') {
      const siblings = Object.entries(files).map(([rfilename, content]) => ({
        rfilename,
        size: content.length,
        lfs: mockSource.files.find(({ name }) => name === rfilename && name === WEIGHTS_FILE),
      }));
      return response.end(JSON.stringify({ sha: 'abc', siblings }));
    }
    const [, name] = /^\/example\/model\/resolve\/abc\/(.+)$/.exec(url) ?? [];
    if (name) return response.writeHead(302, { location: `/files/${name}` }).end();
    const content = files[url.replace('/files/', '')];
    if (!content) return response.writeHead(404).end();
    if (url.endsWith(WEIGHTS_FILE)) {
      hub.requests.push(range ?? 'whole');
      if (hub.sendWeights) return hub.sendWeights(response);
    }
    return response.writeHead(range ? 206 : 200).end(content.subarray(Number(/\d+/.exec(range ?? '0'))));
  });
  vi.stubEnv('HF_ENDPOINT', `${server.url}/`);
  vi.stubEnv('HF_HUB_OFFLINE', '');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    return server.close();
  });
  return hub;
}
