import type { Rolldown } from 'vite';

const FILE_NAME = 'token-ranks.bin';

/** Packs the tokenizer's vocabulary once, so that a process only has to read a file. */
export const packedVocabulary: Rolldown.Plugin = {
  name: 'packed-vocabulary',
  load: {
    filter: { id: /engine\/values\/token-vocabulary\.ts$/ },
    async handler() {
      const { PACKED_RANKS, BYTE_TOKENS } = await import('../../src-core/engine/values/token-vocabulary.ts');
      const source = new Uint8Array(PACKED_RANKS.buffer, 0, PACKED_RANKS.byteLength);
      this.emitFile({ type: 'asset', fileName: FILE_NAME, source });
      return `import { readFileSync } from 'node:fs';
        import { join } from 'node:path';
        const bytes = readFileSync(join(import.meta.dirname, '${FILE_NAME}'));
        export const PACKED_RANKS = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
        export const BYTE_TOKENS = JSON.parse(${JSON.stringify(JSON.stringify(BYTE_TOKENS))});`;
    },
  },
  // The library's encoder imports these patterns only to compare them, and constructing them takes 5 ms.
  transform: {
    filter: { id: /gpt-tokenizer\/esm\/encodingParams\/constants\.js$/ },
    handler: () => 'export let R50K_TOKEN_SPLIT_REGEX, CL100K_TOKEN_SPLIT_REGEX, O200K_TOKEN_SPLIT_REGEX;',
  },
};
