import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseDocument } from '../../../src-core/formats/parse-document.ts';
import { createTempDirectory } from '../../support/paths.ts';
import { FORMATS, writeInput, type FormatName } from './inputs.ts';
import { PROBES, NONCE_PLACEHOLDER } from './probes.ts';

const EXPECTED_FORMATS: Record<FormatName, string> = {
  json: 'JSON',
  chat: 'JSON',
  jsonl: 'JSON Lines',
  python: 'JSON',
  toon: 'TOON',
  rowArrays: 'JSON',
  numberedRows: 'numbered rows',
  truncatedJson: 'JSON',
  log: 'log',
  csv: 'CSV',
  columns: 'table',
  yaml: 'YAML',
  xml: 'XML',
  html: 'HTML',
  markdown: 'Markdown',
  text: 'text',
  code: 'source code',
  diff: 'diff',
  snapshot: 'page snapshot',
  records: 'text records',
  blocks: 'text records',
  commits: 'git log',
  calendar: 'iCalendar',
  totals: 'CSV',
};

// An input that fell back to the plain-text parser would benchmark the wrong code.
test.each(Object.keys(FORMATS) as FormatName[])('the %s input has the expected format, size and facts', (format) => {
  const directory = createTempDirectory();
  const bytes = readFileSync(join(directory, writeInput(directory, format, 10_000)));
  const text = bytes.toString();
  expect(parseDocument({ text, blockStarts: [0] }).format).toBe(EXPECTED_FORMATS[format]);
  expect(bytes.length / 10_000).toBeCloseTo(1, 1);
  for (const marker of [NONCE_PLACEHOLDER, ...PROBES.map(({ fact }) => fact)])
    expect(text.split(marker)).toHaveLength(2);
});
