// Generated and damaged logs, diffs and statements give the expected table or a WinnowError.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { WinnowError } from '../../../src-core/common/errors.ts';
import { executeStatement } from '../../../src-core/engine/sql/execute.ts';
import { IN_PROCESS_SQL } from '../../../src-core/engine/sql/in-process.ts';
import { openCatalog, selectRows } from './select-rows.ts';

const OPTIONS = { seed: 14, numRuns: 40 };

const entriesArbitrary = fc.array(
  fc.record({
    level: fc.constantFrom('INFO', 'WARN', 'ERROR'),
    user: fc.constantFrom('ada', 'Ann Lee', 'a=b', 'zoë', 'x, y'),
    rows: fc.nat(5000),
    hasTrace: fc.boolean(),
  }),
  { minLength: 20, maxLength: 40 },
);
const formatLog = (entries: { level: string; user: string; rows: number; hasTrace: boolean }[]) =>
  entries
    .map(({ level, user, rows, hasTrace }, index) => {
      const trace = hasTrace && level === 'ERROR' ? '\n    at run (job.js:4)' : '';
      return `${new Date(Date.UTC(2024, 4, 1, 0, index)).toISOString()} ${level} synced user="${user}" rows=${rows}${trace}`;
    })
    .join('\n');

const filesArbitrary = fc.array(
  fc.record({
    name: fc.constantFrom('a.ts', 'b/my file.md', 'a/é.sql'),
    lines: fc.array(
      fc.tuple(
        fc.constantFrom('+', '-', ' '),
        fc.constantFrom('x', '', '-- a/x', '++ b/x', '@@ -1 +1 @@', 'diff --git a/x b/x', '- ', '# Title', '```'),
      ),
      { minLength: 1, maxLength: 12 },
    ),
  }),
  { minLength: 1, maxLength: 5 },
);
const countMarkers = (lines: string[][], markers: string) =>
  lines.filter(([marker]) => markers.includes(marker!)).length;
const formatDiff = (files: { name: string; lines: string[][] }[]) =>
  files
    .flatMap(({ name, lines }) => [
      `diff --git a/${name} b/${name}\nindex 1111111..2222222 100644\n--- a/${name}\n+++ b/${name}`,
      `@@ -1,${countMarkers(lines, ' -')} +1,${countMarkers(lines, ' +')} @@`,
      ...lines.map((line) => line.join('')),
    ])
    .join('\n')
    .concat('\n');

test('a log has the level and pairs of each entry', () =>
  fc.assert(
    fc.asyncProperty(entriesArbitrary, async (entries) => {
      expect(await selectRows(formatLog(entries), 'SELECT level, user, rows + 0 FROM result')).toEqual(
        entries.map(({ level, user, rows }) => [level, user, `${rows}`]),
      );
    }),
    OPTIONS,
  ));

test('a diff has the path and line counts of each file', () =>
  fc.assert(
    fc.asyncProperty(filesArbitrary, async (files) => {
      expect(await selectRows(formatDiff(files), 'SELECT path, additions, deletions FROM result')).toEqual(
        files.map(({ name, lines }) => [name, `${countMarkers(lines, '+')}`, `${countMarkers(lines, '-')}`]),
      );
    }),
    OPTIONS,
  ));

test('every cell of a damaged log or diff can be selected', () =>
  fc.assert(
    fc.asyncProperty(
      fc.oneof(entriesArbitrary.map(formatLog), filesArbitrary.map(formatDiff)),
      fc.array(
        fc.tuple(fc.nat(), fc.nat(30), fc.constantFrom('', '\n', '\r\n', '"', '\\', '=', '\0', '\ud83d', '@@@ -')),
      ),
      async (original, splices) => {
        let text = original;
        for (const [position, length, insertion] of splices) {
          const start = position % (text.length + 1);
          text = text.slice(0, start) + insertion + text.slice(start + length);
        }
        const catalog = openCatalog(text);
        const { rowCount } = await executeStatement('SELECT * FROM result', catalog, IN_PROCESS_SQL);
        expect(rowCount).toBe(catalog.mainTable.definition.rowCount);
      },
    ),
    OPTIONS,
  ));

test('a damaged statement runs or is rejected with a WinnowError', () => {
  const catalog = openCatalog(JSON.stringify([1, 2].map((id) => ({ id, size: `${id}MB`, tags: ['a'] }))));
  const words = (
    "WITH t ( n , s ) AS ( SELECT id , size FROM result WHERE tags = 'a' AND id IN ( 1 ) ) SELECT sum ( CASE n WHEN 1 THEN s END ) " +
    "AS id , max ( size ) OVER ( ) FROM t , result r GROUP BY 1 HAVING id > '1MB' UNION SELECT * FROM ( SELECT 1 , 2 ) ORDER BY 1"
  ).split(' ');
  const splices = fc.array(fc.tuple(fc.nat(words.length), fc.nat(4), fc.constantFrom('', ...words)), { maxLength: 4 });
  return fc.assert(
    fc.asyncProperty(splices, async (edits) => {
      const sql = edits.reduce((each, edit) => each.toSpliced(...edit), words).join(' ');
      const isValid = await executeStatement(sql, catalog, IN_PROCESS_SQL).then(
        ({ rows }) => Array.isArray(rows),
        (error: unknown) => error instanceof WinnowError || error,
      );
      expect(isValid).toBe(true);
    }),
    { ...OPTIONS, numRuns: 300 },
  );
});
