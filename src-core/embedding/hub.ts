// Lists the files of a model on Hugging Face.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileSync } from 'atomically';
import { z } from 'zod';
import { WinnowError } from '../common/errors.ts';
import { IDLE_TIMEOUT_MS } from './download-file.ts';
import {
  formatMissingFilesError,
  POOLING_FILE,
  PROMPTS_FILE,
  TOKENIZER_FILE,
  WEIGHTS_FILES,
  type ModelFile,
  type ModelSource,
} from './model-files.ts';

const MODEL_INFO_SCHEMA = z.object({
  sha: z.string(),
  siblings: z.array(
    z.object({ rfilename: z.string(), size: z.number(), lfs: z.object({ sha256: z.string().optional() }).nullish() }),
  ),
});
/** Hugging Face answers 401 for a model that does not exist. */
const NOT_FOUND_STATUSES = new Set([401, 403, 404]);

const getEndpoint = (): string => (process.env['HF_ENDPOINT'] || 'https://huggingface.co').replace(/\/$/, '');
const encodePath = (path: string): string => path.split('/').map(encodeURIComponent).join('/');
const getSourcePath = (directory: string): string => join(directory, 'download-source.json');

export const getFileUrl = ({ name, revision }: ModelSource, file: ModelFile): string =>
  `${getEndpoint()}/${encodePath(name)}/resolve/${encodeURIComponent(revision)}/${file.name}`;

/** Returns what `fetchModelSource` saved, so that a resumed download keeps its revision. */
export function readSavedSource(directory: string): ModelSource | undefined {
  const path = getSourcePath(directory);
  return existsSync(path) ? (JSON.parse(readFileSync(path, 'utf8')) as ModelSource) : undefined;
}

/** Returns the required files of the latest revision of `name`, with the weights last, and saves them in `directory`. */
export async function fetchModelSource(name: string, directory: string, signal: AbortSignal): Promise<ModelSource> {
  const response = await fetch(`${getEndpoint()}/api/models/${encodePath(name)}?blobs=true`, {
    signal: AbortSignal.any([signal, AbortSignal.timeout(IDLE_TIMEOUT_MS)]),
  });
  if (!response.ok) {
    await response.body?.cancel();
    const cause = NOT_FOUND_STATUSES.has(response.status) ? ', which does not exist or is not public' : '';
    throw new WinnowError('model-refused', `HTTP ${response.status} for ${name}${cause}.`);
  }
  const { data: info } = MODEL_INFO_SCHEMA.safeParse(await response.json());
  if (!info) throw new WinnowError('model-refused', `the response for ${name} is not a list of files.`);
  const selectFiles = (names: string[]): ModelFile[] =>
    names
      .flatMap((fileName) => info.siblings.filter(({ rfilename }) => rfilename === fileName))
      .map(({ rfilename, size, lfs }) => ({ name: rfilename, bytes: size, sha256: lfs?.sha256 }));
  const [[tokenizer], [weights]] = [selectFiles([TOKENIZER_FILE]), selectFiles(WEIGHTS_FILES)];
  if (!tokenizer || !weights) throw new WinnowError('model-unsupported', formatMissingFilesError(name));
  const source = {
    name,
    revision: info.sha,
    files: [...selectFiles([POOLING_FILE, PROMPTS_FILE]), tokenizer, weights],
  };
  writeFileSync(getSourcePath(directory), JSON.stringify(source));
  return source;
}
