import { expect, it } from 'vitest';
import { selectRows } from './select-rows.ts';

const DIFF = String.raw`diff --git a/db/schema.sql b/db/schema.sql
index 1111111..2222222 100644
--- a/db/schema.sql
+++ b/db/schema.sql
@@ -1,3 +1,3 @@
--- an old comment
+++ counter
 - context
@@ -20 +20,2 @@
 SELECT 1;
+SELECT 2;
diff --git a/old name.md b/new name.md
similarity index 100%
rename from old name.md
rename to new name.md
diff --git "a/caf\303\251.txt" "b/caf\303\251.txt"
new file mode 100644
--- /dev/null
+++ "b/caf\303\251.txt"
@@ -0,0 +1 @@
+espresso
\ No newline at end of file
diff --git a/my logo.png b/my logo.png
index 1111111..2222222 100644
Binary files a/my logo.png and b/my logo.png differ
diff --git a/unused.ts b/unused.ts
deleted file mode 100644
--- a/unused.ts
+++ /dev/null
@@ -1,2 +0,0 @@
-one
-${'a - b '.repeat(4000)}
`;
const FILES = [
  ['db/schema.sql', undefined, 'modified', '2', '1'],
  ['new name.md', 'old name.md', 'renamed', '0', '0'],
  ['café.txt', undefined, 'added', '1', '0'],
  ['my logo.png', undefined, 'modified', undefined, undefined],
  ['unused.ts', undefined, 'deleted', '0', '2'],
];
const HASH = 'a1'.repeat(20);
const COMMIT_HEADER = `commit ${HASH}\nAuthor: Dev <dev@example.com>\nDate:   Wed May 1 10:00:00 2024 +0000\n\n    Tidy up\n\n`;

it.each([
  ['a diff', DIFF],
  ['a diff with CRLF', DIFF.replaceAll('\n', '\r\n')],
  ['a JSON string', JSON.stringify({ number: 7, diff: DIFF })],
  ['a commit', COMMIT_HEADER + DIFF],
  ['a mailed patch', `From ${HASH} Mon Sep 17 00:00:00 2001\nSubject: Tidy up\n\n---\n${DIFF}-- \n2.47.0\n`],
])('has a row for each file of %s', async (_, text) => {
  expect(await selectRows(text, 'SELECT path, old_path, status, additions, deletions FROM result')).toEqual(FILES);
});

it('names the commit of each file', async () => {
  const log = COMMIT_HEADER + DIFF + COMMIT_HEADER.replace(HASH, 'b2'.repeat(20)) + DIFF;
  expect(await selectRows(log, 'SELECT "commit", SUM(added) FROM result GROUP BY 1')).toEqual([
    [HASH, '3'],
    ['b2'.repeat(20), '3'],
  ]);
});

it('keeps a directory named like a prefix when the diff has no prefixes', async () => {
  const diff = 'diff --git a/x.ts a/x.ts\n--- a/x.ts\n+++ a/x.ts\n@@ -1 +1 @@\n-1\n+2\n';
  expect(await selectRows(diff, 'SELECT path FROM result')).toEqual([['a/x.ts']]);
});

it('keeps the lines in the table text', async () => {
  expect(await selectRows(DIFF, "SELECT line, text FROM text WHERE text LIKE '+SELECT%'")).toEqual([
    ['11', '+SELECT 2;'],
  ]);
});
