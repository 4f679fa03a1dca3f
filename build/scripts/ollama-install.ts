// Installs conda-forge's Ollama, and imports a model from Hugging Face, into the development cache.
// Usage: node build/scripts/ollama-install.ts [MODEL...]
import { createWriteStream, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import {
  MODELS,
  ollamaDirectory,
  ollamaPrefix,
  ollamaExecutable,
  startOllama,
  TEST_MODEL,
  type ModelName,
} from './ollama-server.ts';

const PACKAGE = 'ollama=0.24.*=cpu*';
const FILES = [
  'config.json',
  'model.safetensors',
  'special_tokens_map.json',
  'tokenizer.json',
  'tokenizer_config.json',
];
// One thread, because thread synchronization makes inference fifty times slower on a loaded machine.
const MODELFILE = `FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
`;

/** Installs Ollama and imports `model`, skipping each step that is already complete. */
export async function installOllama(model: string): Promise<void> {
  if (!Object.hasOwn(MODELS, model)) throw new Error(`Choose one of ${Object.keys(MODELS).join(', ')}, not ${model}`);
  mkdirSync(ollamaDirectory, { recursive: true });
  if (!existsSync(ollamaExecutable)) {
    const options = ['--yes', '--quiet', '--prefix', ollamaPrefix, '--override-channels', '--channel', 'conda-forge'];
    await execa('micromamba', ['create', ...options, PACKAGE], { stdio: 'inherit' });
  }
  const server = await startOllama();
  try {
    const ollama = execa({ env: server.environment, extendEnv: false });
    const showResult = await ollama(ollamaExecutable, ['show', model], { reject: false });
    if (!showResult.failed) return;
    await withDownload(MODELS[model as ModelName], (cwd) =>
      ollama(ollamaExecutable, ['create', model, '--quantize', 'q8_0'], { cwd }),
    );
  } finally {
    await server.stop();
  }
}

async function withDownload(repository: string, callback: (directory: string) => Promise<unknown>): Promise<void> {
  const directory = mkdtempSync(join(ollamaDirectory, 'download-'));
  try {
    for (const file of FILES) {
      const response = await fetch(`https://huggingface.co/${repository}/resolve/main/${file}`);
      if (!response.ok || !response.body) throw new Error(`${repository}/${file}: HTTP ${response.status}`);
      await pipeline(response.body, createWriteStream(join(directory, file)));
    }
    writeFileSync(join(directory, 'Modelfile'), MODELFILE);
    await callback(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

if (import.meta.main) {
  const requestedModels = process.argv.slice(2);
  for (const model of requestedModels.length > 0 ? requestedModels : [TEST_MODEL]) {
    await installOllama(model);
    console.log(`${model} is ready in ${ollamaDirectory}`);
  }
}
