// The file name and MIME type of a result, reduced to a file extension.
import type { Source } from './document.ts';

/** Only formats that a hint can decide. JSON and XML are recognized by their syntax, and `text/plain` identifies no format. */
const EXTENSION_BY_SUBTYPE = new Map([
  ['csv', 'csv'],
  ['tab-separated-values', 'tsv'],
  ['markdown', 'md'],
  ['rst', 'rst'],
  ['yaml', 'yaml'],
  ['html', 'html'],
  ['log', 'log'],
  ['javascript', 'js'],
  ['typescript', 'ts'],
  ['python', 'py'],
  ['sh', 'sh'],
  ['sql', 'sql'],
  ['toml', 'toml'],
]);

/** Returns the name whose extension is the hint for `source`. A known MIME type overrides the source's own name. */
export function getHintName({ name, mimeType }: Source): string | undefined {
  const subtype = /^\w+\/(?:x-)?([\w-]+)/.exec(mimeType?.toLowerCase() ?? '')?.[1];
  const extension = EXTENSION_BY_SUBTYPE.get(subtype ?? '');
  return extension ? `.${extension}` : name;
}

/** Returns the lower-case extension of a path or URL, or an empty string. The host of `https://docs.rs` has none. */
export function getExtension(name = ''): string {
  const path = name.replace(/^https?:\/\/[^/]*/i, '');
  return /\.(\w{1,10})(?:[?#]|$)/.exec(path.split('/').at(-1)!)?.[1]!.toLowerCase() ?? '';
}
