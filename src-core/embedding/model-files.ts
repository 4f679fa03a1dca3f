import { existsSync } from 'node:fs';
import { join, resolve, win32 } from 'node:path';
import { DEFAULT_EMBEDDED_MODEL_NAME } from '../api/settings.ts';

export interface ModelFile {
  name: string;
  bytes: number;
  /** Hugging Face publishes it for large files only. */
  sha256?: string;
}

/** A model on Hugging Face. The digests pin its content, whichever mirror serves it. */
export interface ModelSource {
  name: string;
  revision: string;
  files: ModelFile[];
}

export interface Model {
  /** A Hugging Face id or an absolute path. */
  name: string;
  directory: string;
  /** True for a directory of the user's, which Winnow never writes to. */
  isLocal: boolean;
}

export const POOLING_FILE = '1_Pooling/config.json';
export const PROMPTS_FILE = 'config_sentence_transformers.json';
export const TOKENIZER_FILE = 'tokenizer.json';
export const WEIGHTS_FILE = 'onnx/model_quantized.onnx';
/** In order of preference: 8-bit weights are smaller and faster. */
export const WEIGHTS_FILES = [WEIGHTS_FILE, 'model_quantized.onnx', 'onnx/model.onnx', 'model.onnx'];

export const EMBEDDED_MODEL: ModelSource = {
  name: DEFAULT_EMBEDDED_MODEL_NAME,
  revision: '751bff37182d3f1213fa05d7196b954e230abad9',
  files: [
    {
      name: TOKENIZER_FILE,
      bytes: 711_661,
      sha256: 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
    },
    {
      name: WEIGHTS_FILE,
      bytes: 22_972_370,
      sha256: 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
    },
  ],
};

export function locateModel(home: string, name: string = EMBEDDED_MODEL.name): Model {
  const directory = resolve(process.env['WINNOW_MODELS'] || join(home, 'models'), name);
  // `win32.isAbsolute` accepts POSIX paths too, so no path is ever sent to the hub as an id.
  return { name, directory, isLocal: win32.isAbsolute(name) };
}

export const findWeightsFile = (directory: string): string | undefined =>
  WEIGHTS_FILES.find((name) => existsSync(join(directory, name)));

/** The weights are downloaded last, so the configuration files exist too when this is true. */
export const isModelOnDisk = (directory: string): boolean =>
  existsSync(join(directory, TOKENIZER_FILE)) && findWeightsFile(directory) !== undefined;

export const formatMissingFilesError = (name: string): string =>
  `${name} is not an ONNX embedding model: it needs ${TOKENIZER_FILE} and one of ${WEIGHTS_FILES.join(', ')}.`;

export const formatLocalModelError = (directory: string): string =>
  existsSync(directory) ? formatMissingFilesError(directory) : `The model directory ${directory} does not exist.`;

/** Existence is enough: a download is renamed to its final name only after its digest is verified. */
export function findMissingFiles(directory: string, source: ModelSource): ModelFile[] {
  return source.files.filter((file) => !existsSync(join(directory, file.name)));
}
