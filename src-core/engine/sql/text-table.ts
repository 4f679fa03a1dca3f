// Text as a table: one row for each passage, heading, log entry, page element or line of code.
import { getNodeText, Kind, ROOT } from '../../formats/document.ts';
import { describeListItems, type DocumentSchema } from '../schema/document-schema.ts';
import { getLineNumber } from '../schema/lines.ts';
import { getTextLength } from '../schema/nodes.ts';
import { TEXT_CODEC } from '../values/column-types.ts';
import { INTEGER_CODEC, type ColumnDefinition, type TableDefinition } from './table.ts';

export function defineTextTable(schema: DocumentSchema): TableDefinition {
  const { document } = schema;
  const nodes: number[] = [];
  /** For a row that is one line of a block: the line, and its index in the block. */
  const blockLines = new Map<number, { text: string; lineIndex: number }>();
  for (const node of schema.paths.text.nodes) {
    if (getTextLength(document, node) === 0) continue;
    if (document.kind[node] !== Kind.Block) nodes.push(node);
    else {
      for (const [lineIndex, text] of getNodeText(document, node).split('\n').entries()) {
        if (text.trim()) blockLines.set(nodes.push(node) - 1, { text, lineIndex });
      }
    }
  }

  function findHeading(row: number): string | undefined {
    for (let node = nodes[row]!; node > ROOT; node = document.parent[node]!) {
      const isHeading = document.kind[node] === Kind.Section && getTextLength(document, node) > 0;
      if (isHeading)
        return getNodeText(document, node)
          .split('\n', 1)[0]!
          .replace(/^#+\s*/, '');
    }
    return undefined;
  }

  const columns: ColumnDefinition[] = [
    {
      name: 'line',
      codec: INTEGER_CODEC,
      getCell: (row) =>
        String(
          getLineNumber(document.source, document.sourceStart[nodes[row]!]!) + (blockLines.get(row)?.lineIndex ?? 0),
        ),
    },
    {
      name: 'text',
      codec: TEXT_CODEC,
      getCell: (row) => blockLines.get(row)?.text ?? getNodeText(document, nodes[row]!),
      getSpan(row) {
        const node = nodes[row]!;
        const end = document.next[node]! > node + 1 ? document.sourceStart[node + 1]! : document.sourceEnd[node]!;
        return blockLines.has(row) ? undefined : { start: document.sourceStart[node]!, end };
      },
    },
    { name: 'heading', codec: TEXT_CODEC, getCell: findHeading },
  ];
  const rowNoun = describeListItems(schema, schema.paths.text);
  return {
    name: 'text',
    rowNoun: blockLines.size > 0 && rowNoun === 'passages' ? 'passages and lines' : rowNoun,
    rowCount: nodes.length,
    getColumns: () => columns,
  };
}
