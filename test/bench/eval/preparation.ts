import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { createEmbeddedModel } from '../../../src-core/embedding/embedded-model.ts';
import { readSettings } from '../../../src-core/store/settings-file.ts';

/** npm runs a script in the project's root, so this resolves `path` against the user's working directory. */
export const resolveUserPath = (path: string) => resolve(process.env.INIT_CWD ?? '', path);

/** Downloads the model before any measurement, which would otherwise race with it. Returns a status sentence. */
export async function prepareModel(home: string) {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'winnow-dev/models');
  process.env.WINNOW_MODELS = resolveUserPath(process.env.WINNOW_MODELS || cache);
  const isEnabled = () => readSettings(home).settings.embeddedModel;
  const model = createEmbeddedModel({ home, isEnabled, getName: () => readSettings(home).settings.embeddedModelName });
  const status = await model.prepare({ retry: true });
  await model.close();
  return `Embedded model: ${status.state === 'failed' ? `failed (${status.error})` : status.state}.`;
}
