import type { Rolldown } from 'vite';

/** Libraries that most results do not need. Compiling and initializing them all takes longer than filtering 10 KB. */
const LAZY_LIBRARIES = ['re2js', 'markdown-it', 'htmlparser2', 'js-yaml'];
const REQUIRE_PATTERN = /^const (\w+) = (require\("\.\/lazy-[\w.-]+"\));$/gm;

/**
 * Puts each library in its own chunk, which is loaded when one of its exports is first read. Its callers are
 * synchronous, so they cannot use `import()`.
 */
export const lazyLibraries: Rolldown.Plugin = {
  name: 'lazy-libraries',
  outputOptions: (options) => ({
    ...options,
    codeSplitting: {
      groups: LAZY_LIBRARIES.map((name) => ({
        name: `lazy-${name}`,
        test: new RegExp(`node_modules[\\\\/]${name}[\\\\/]`),
      })),
    },
  }),
  generateBundle(_, bundle) {
    for (const chunk of Object.values(bundle)) {
      if (chunk.type === 'chunk')
        chunk.code = chunk.code.replaceAll(
          REQUIRE_PATTERN,
          'let $1 = new Proxy({}, { get: (_, key) => ($1 = $2)[key] });',
        );
    }
  },
};
