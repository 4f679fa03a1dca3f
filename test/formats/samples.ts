/** A small text of each format, keyed by the format name that its parser returns. */
export const SAMPLES = {
  JSON: String.raw`{"total": 2, "items": [{"id": 9007199254740993, "name": "Zoë 😀", "tags": ["a", "b"]},
 {"id": 2, "body": "{\"inner\": [1, {\"deep\": \"say \\\"hi\\\"\"}]}", "gone": null}]}`,
  'JSON Lines': '{"level":"info","n":1}\n{"level":"warn","n":2}\n{"level":"error","n":3}\n',
  YAML: `# Services
defaults: &base
  retries: 3 # at most
services:
  - name: api
    <<: *base
    ports: [80, "443"]
  - name: 'worker'
    script: |
      make
      make test
    role: !Ref Worker
`,
  CSV: 'id,name,note\n1,Ada,"likes ""tea"", and cake"\n2,Grace,"two\nlines"\n3,Zoë,\n',
  TSV: 'id\tname\tcity\n1\tAda\tLondon\n2\tGrace\tNew York\n3\tZoë\tParis\n',
  table: `NAME      READY   STATUS             AGE
api-1     1/1     Running            3d
worker-2  0/1     CrashLoopBackOff   12m

 id | name
----+-------
  1 | Ada
  2 | Grace
(2 rows)
`,
  XML: `<?xml version="1.0"?>
<shop open="yes"><!-- stock -->
  <item id="1">Tea &amp; cake</item>
  <item id="2"><name><![CDATA[<b>Jam</b>]]></name><sold/></item>
</shop>`,
  HTML: `<!doctype html><html><head><title>Menu</title><style>p { color: red }</style></head><body>
<h1>Drinks</h1><p>Tea &amp; <a href="/coffee">coffee</a>.</p><h2>Prices</h2>
<table><tr><th>Item</th><th>Price</th></tr><tr><td rowspan="2">Tea</td><td>2</td></tr><tr><td>3</td></tr></table>
<pre>brew  --hot</pre><ul><li>Milk<li>Sugar</ul></body></html>`,
  Markdown: `# Guide

Read this first. It is short.

## Options

You can set:

- \`size\`, in bytes
  - at most 10
- \`mode\`

\`\`\`sh
# not a heading
run --fast
\`\`\`

| Flag | Default |
|---|---|
| fast | off |
`,
  log: `2025-03-01 10:00:00 INFO Started
2025-03-01 10:00:01 ERROR Request failed
java.lang.IllegalStateException: closed
\tat com.shop.Pool.take(Pool.java:41)
Caused by: java.io.IOException: reset
\t... 3 more
2025-03-01 10:00:02 INFO Retrying
`,
  'access log': `192.0.2.1 - ada [01/Mar/2025:10:00:00 +0100] "GET /tea?cups=2 HTTP/1.1" 200 512 "-" "Pot/1.0 (big)"
192.0.2.2 - - [01/Mar/2025:10:00:01 +0100] "POST /jam HTTP/1.0" 404 -
192.0.2.3 - - [01/Mar/2025:10:00:02 +0100] "-" 400 0 "-" "a \\" b" 0.25
192.0.2.4 - - [01/Mar/2025:10:00:03 +0100] "GET /cut
`,
  'source code': `import { open } from './file.js';

/** Counts lines. */
export function countLines(path) {
  const text = open(path);

  return text.split('\\n').length;
}

class Shelf {
  add(book) {
    this.books.push(book);
    this.sort();
  }
}
`,
  diff: `diff --git a/tea.txt b/tea.txt
--- a/tea.txt
+++ b/tea.txt
@@ -1,2 +1,2 @@
 boil
-wait
+steep
@@ -9 +9 @@
-drink
+sip
`,
  'git log': `commit a1b2c3d (HEAD -> main)
Author: Ada de Vries <ada@example.org>
Date:   Mon Mar 4 10:00:00 2024 +0100

    Steep longer

    Author: a line of the message

 tea.txt | 3 ++-
 1 file changed, 2 insertions(+), 1 deletion(-)

commit 0f9e8d7
Merge: 1111111 2222222
Author: Lin Wu <lin@example.org>
Date:   Sun Mar 3 09:00:00 2024 +0000

    Merge the jam branch
`,
  'text records': `# Shops\n\n${['Harbour', 'Old Mill', 'Station', 'Quay', 'Dock']
    .map((name, index) => `## ${name}\n**Owner**: Ada | **Open**: yes\n- Sales: ${index}\n\nSells tea.\n`)
    .join('\n')}`,
  iCalendar: String.raw`BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
DTSTART;TZID=Europe/Oslo:20240304T100000
SUMMARY:Tea\, with a lo
 ng\ntitle
ATTENDEE;CN="Vries; de: Ada":mailto:ada@example.org
END:VEVENT
BEGIN:VEVENT
DTSTART:20240305T100000Z
RRULE:FREQ=WEEKLY
END:VEVENT
END:VCALENDAR
`,
  'page snapshot': `- main [ref=e1]:
  - link "Home" [ref=e2]:
    - /url: /
  - alert [ref=e3]
  - dialog "Cookies" [ref=e4]:
    - button "Accept" [ref=e5]
`,
  files: `/shop/a.json:\n{"a": 1}\n\n---\n/shop/gone.txt: Error - ENOENT: no such file\n---\n/shop/b.md:\n# B\n\nText.\n`,
  text: 'Brewing\n=======\n\nBoil the water. Wait a minute.\n\nServing\n-------\n\nPour it.\n',
};

const CELLS = ['Item', 'Cost', 'tea', 3, 'jam', 4].map((value, index) => ({
  address: `${'AB'[index % 2]}${1 + (index >> 1)}`,
  value,
}));

/** Data whose syntax or layout words are not kept in the document. */
export const DATA_SAMPLES = {
  Python: `[Row(id=1, sum=Decimal('1.50'), day=datetime.date(2024, 1, 2), tags={'a', 'b'}, raw=b'\\x00'),
 OrderedDict([('id', UUID('a-b')), ('pair', (1, None))]), <Record id=3 state=<State.ON: 'on'>>, {1: True},
 Row((1, 'x'), {'id': 0, 'name': 1}), defaultdict(<class 'list'>, {'a': [np.float64(2.5)]})]`,
  TOON: `name: shop
items[2]{id,owner{name,age},note}:
  1,Ada,36,"a, b"
  2,Lin,41,null
tags[2|]: x|y
mixed[2]:
  - id: 1
    sizes[2]: 3,4
  - [1]: z
stock[2:]{count}:
  tea: 3
  jam: 4`,
  'numbered rows': "Read 4 rows:\nRow 1: ['Item', 'Cost']\nRow 2: ['tea', '3']\nRow 3: ['jam', '4']\nRow 4: ['oil']",
  'row arrays':
    '{"columns":[{"name":"a"},"b"],"rows":[{"f":[{"v":1},{"v":"x"}]}],"values":[["T"],["k","n"],["x",1],["y",2]]}',
  'cell objects': JSON.stringify({
    cells: CELLS,
    map: Object.fromEntries(CELLS.map((cell) => [cell.address, cell.value])),
  }),
  'parallel arrays': '{"unit":"s","x":[1,2,3,4,5,6,7,8],"y":["a","b","c","d","e","f","g","h"]}',
  samples: '[{"metric":{"job":"a"},"value":[1718000000,"1"],"values":[[1718000000,"1"],[1718000060,"2"]]}]',
  'truncated JSON':
    '{"items": [{"id": 1, "tags": ["a"]}, {"id": 2, "tags": []}, {"id": 3, "tags": ["b\n... [truncated]',
  base64: `{"content": "${btoa('The kettle is in the left cupboard.')}"}`,
  'YAML aliases': 'a: &a\n  x: &n 1\n  y: [*n, 2]\nb: &b\n  <<: *a\n  x: 3\nc:\n  - <<: [*b, *a]\n  - *b\n',
};

export const SNAPSHOT_TABLE = String.raw`- table [ref=e1]:
  - rowgroup [ref=e2]:
    - row [ref=e3]:
      - columnheader "Item" [ref=e4]
      - columnheader "Count" [ref=e5]
  - rowgroup [ref=e6]:
    - row "Tea 3" [ref=e7]:
      - 'cell "Ada''s: \"green\"" [ref=e8]'
      - cell "3" [ref=e9]
    - row [ref=e10]:
      - cell [ref=e11]:
        - link "Jam" [ref=e12]:
          - /url: /jam
        - text: (red)
      - cell [ref=e13]: "4"
    - row [ref=e14]:
      - cell "Sold out" [ref=e15]
    - row [ref=e16]:
      - rowheader "Total" [ref=e17]
      - cell "7" [ref=e18]
`;
