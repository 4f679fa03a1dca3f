import { cpSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Rolldown } from 'vite';

const PACKAGE_BINARY_PATH = '../bin/napi-v6';
const OUTPUT_BINARY_PATH = './onnxruntime';
/** Optional execution providers, which the package's install script adds. */
const PROVIDER_LIBRARY_PATTERN = /onnxruntime_providers_/;

/**
 * Copies this system's ONNX Runtime library beside the bundle. As a dependency, the package would install every
 * system's library, and run a script that downloads CUDA files.
 */
export const nativeRuntime: Rolldown.Plugin = {
  name: 'native-runtime',
  transform: {
    filter: { id: /onnxruntime-node\/dist\/binding\.js$/ },
    handler(code, id) {
      if (!code.includes(PACKAGE_BINARY_PATH))
        this.error(`${id} does not load its library from ${PACKAGE_BINARY_PATH}`);
      return code.replace(PACKAGE_BINARY_PATH, OUTPUT_BINARY_PATH);
    },
  },
  writeBundle({ dir }) {
    const system = join(process.platform, process.arch);
    const source = join(dirname(fileURLToPath(import.meta.resolve('onnxruntime-node'))), PACKAGE_BINARY_PATH, system);
    if (!existsSync(source)) return this.warn(`ONNX Runtime has no library for ${system}, so ranking will be lexical.`);
    cpSync(source, join(dir!, OUTPUT_BINARY_PATH, system), {
      recursive: true,
      filter: (path) => !PROVIDER_LIBRARY_PATTERN.test(path),
    });
  },
};
