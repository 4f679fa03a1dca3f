// Renders structured data as tables. Nested lists and repeated objects get separate tables, so no value is omitted.
import type { Span } from '../../api/call.ts';
import { findLowerBound } from '../../common/sorting.ts';
import { getChildren, getNodeKey, Kind, ROOT } from '../../formats/document.ts';
import { findEnclosingRecord, getNodePath, type DocumentSchema } from '../schema/document-schema.ts';
import { containsNode, getTextLength, isContainer, isEmpty, isValue } from '../schema/nodes.ts';
import { findEnclosingList, formatPath, type Path } from '../schema/paths.ts';
import { NodeLocator } from '../view/node-locator.ts';
import { escapeMarkers, quoteCell, quoteJsonString, quoteName, truncateLine } from '../view/quote.ts';
import type { TableColumn } from './column-layout.ts';
import { getSourceText, getValueText, inferObjectLayout, renderInline, type ObjectLayout } from './nested-objects.ts';
import { renderTable, type TableBody } from './render-table.ts';

const MAX_LABEL_LENGTH = 300;
const MAX_COLUMN_COUNT = 200;

/** The nodes of one path within a table, and their children grouped by path. */
interface FieldNodes {
  path: Path;
  nodes: number[];
  childrenByPath: Map<Path, number[]>;
}

/** Renders the nodes in `nodeRange`, and the fields of the records that enclose them. */
export function renderRecordTables(schema: DocumentSchema, nodeRange: Span): TableBody {
  const lines = new RecordTableRenderer(schema, nodeRange).renderParts(ROOT);
  const legend = [
    'A blank cell is absent, null or empty.',
    lines.some((line) => /^\[\d+\.\d/.test(line)) && 'Row [3.0] is the first of its list in record [3].',
    lines.some((line) => line.includes('‹')) && "‹x› stands for the row's x.",
  ];
  return { legend: legend.filter(Boolean).join(' '), lines };
}

class RecordTableRenderer {
  private readonly schema: DocumentSchema;
  private readonly nodeRange: Span;
  private readonly locator: NodeLocator;
  private readonly rowIdCache = new Map<number, string>();

  constructor(schema: DocumentSchema, nodeRange: Span) {
    this.schema = schema;
    this.nodeRange = nodeRange;
    this.locator = new NodeLocator(schema);
  }

  /** Renders the children of `root`, which is `ROOT` or an embedded document. */
  renderParts(root: number): string[] {
    const { schema } = this;
    return getChildren(schema.document, root)
      .filter((part) => this.isInRange(part))
      .flatMap((part) => {
        if (isContainer(schema.document, part)) return this.renderTables(getNodePath(schema, part), [part]);
        if (this.isMainDocument(part)) return this.renderParts(part);
        return ['## text', escapeMarkers(getSourceText(schema, part))];
      });
  }

  /** True when the subtree of `node` overlaps `nodeRange`. */
  private isInRange(node: number): boolean {
    return node < this.nodeRange.end && this.schema.document.next[node]! > this.nodeRange.start;
  }

  /** True for a string that was parsed as an embedded document and contains the main list. */
  private isMainDocument(node: number): boolean {
    const { document, lists } = this.schema;
    const isEmbeddedDocument = document.kind[node] === Kind.Section && getTextLength(document, node) === 0;
    return isEmbeddedDocument && containsNode(document, node, lists[0]?.nodes[0] ?? ROOT);
  }

  /** `keyLabel` is set for a lookup table, and names the column by which other tables reference its rows. */
  private renderTables(base: Path, rows: number[], keyLabel?: string): string[] {
    const { schema } = this;
    const { document } = schema;
    const isLookup = keyLabel !== undefined;
    const indexByRow = new Map(rows.map((node, index) => [node, index]));
    const columns: TableColumn[] = [];
    const nestedTables: string[][] = [];
    const addColumn = (path: Path, nodes: number[]): void =>
      void columns.push(createColumn(schema, base, indexByRow, path, nodes));

    const visitField = (path: Path, nodes: number[]): void => {
      const childrenByPath = this.groupChildren(path, nodes);
      const layout = this.selectLayout(base, { path, nodes, childrenByPath }, rows.length, isLookup);
      if (layout.kind === 'inline') return addColumn(path, nodes);
      const mainDocument = nodes.find((node) => this.isMainDocument(node));
      if (mainDocument !== undefined) nestedTables.push(this.renderParts(mainDocument));
      // Empty values form a column only for a path without children, which the table then lists as always empty.
      const values = nodes.filter((node) =>
        isEmpty(document, node) ? path.children.size === 0 : !isContainer(document, node) && node !== mainDocument,
      );
      const isChildList =
        base.isRecursive && values.length < nodes.length && values.every((node) => isEmpty(document, node));
      if (values.length > 0 && !isChildList) addColumn(path, values);

      if (layout.kind === 'lookup') {
        addColumn(layout.keyField, childrenByPath.get(layout.keyField) ?? []);
        const label = quoteName(formatPath(layout.keyField, path), MAX_LABEL_LENGTH);
        nestedTables.push(this.renderTables(path, layout.objects, label));
      } else if (layout.kind === 'table') nestedTables.push(this.renderTables(path, layout.objects));
      else {
        for (const [childPath, children] of childrenByPath) {
          if (!childPath.isItem) visitField(childPath, children);
          else nestedTables.push(this.renderTables(childPath, this.expandRecursiveRecords(childPath, children)));
        }
      }
    };
    visitField(base, rows);

    const isNested = findEnclosingList(base.parent) !== undefined;
    const hasIds =
      !isLookup && (isNested || (base.isItem && (nestedTables.length > 0 || base.isRecursive || base.name === '*')));
    const name = truncateLine(formatPath(base), MAX_LABEL_LENGTH) || (base.isItem ? 'records' : 'result');
    const nameWithCount = base.parent ? `${name} (${rows.length})` : name;
    const getRecord = (row: number): number =>
      base.isItem ? row : findEnclosingRecord(schema, row, findEnclosingList(base)!);
    const table =
      columns.length > 0 || base.isItem
        ? renderTable({
            title: keyLabel ? `${name}, each once, by ${keyLabel}` : nameWithCount,
            rowCount: rows.length,
            columns: deduplicateLabels(columns),
            ids: hasIds ? rows.map((row) => this.getRowId(getRecord(row))) : undefined,
            canMergeRows: isNested && !isLookup,
          })
        : [];
    return [table, ...nestedTables].flat().flatMap((text) => text.split('\n'));
  }

  /** List items are limited to `nodeRange`. A row has all its fields, even when its nested list spans replies. */
  private groupChildren(path: Path, nodes: number[]): Map<Path, number[]> {
    const { schema } = this;
    const childrenByPath = new Map(Array.from(path.children.values(), (child): [Path, number[]] => [child, []]));
    const isInRow = findEnclosingList(path) !== undefined;
    for (const node of nodes) {
      for (const child of isContainer(schema.document, node) ? getChildren(schema.document, node) : []) {
        const childPath = getNodePath(schema, child);
        if ((isInRow && !childPath.isItem) || this.isInRange(child)) childrenByPath.get(childPath)?.push(child);
      }
    }
    return new Map([...childrenByPath].filter(([, children]) => children.length > 0));
  }

  /** For a recursive `list`, returns `records` with their descendant records at every depth. */
  private expandRecursiveRecords({ nodes, isRecursive }: Path, records: number[]): number[] {
    if (!isRecursive) return records;
    const { next } = this.schema.document;
    return records
      .flatMap((record) => [...nodes.subarray(findLowerBound(nodes, record), findLowerBound(nodes, next[record]!))])
      .filter((node) => this.isInRange(node));
  }

  private selectLayout(base: Path, field: FieldNodes, rowCount: number, isLookup: boolean): ObjectLayout {
    const { schema, nodeRange } = this;
    const { document } = schema;
    const { path, nodes } = field;
    const [items = []] = field.childrenByPath.values();
    const isScalarArray =
      path.parent &&
      path.children.size === 1 &&
      items.length > 0 &&
      items.every((node) => isValue(document, node) && getNodeKey(document, node) === undefined);
    // An inline cell must not include nodes of another reply, or other rows of a recursive list.
    const canInline = (): boolean =>
      !(path === base && base.isRecursive) &&
      !nodes.some((node) =>
        [nodeRange.start, nodeRange.end].some((bound) => node < bound && bound < document.next[node]!),
      );
    if (isScalarArray) return { kind: canInline() ? 'inline' : 'columns' };
    // Above MAX_COLUMN_COUNT, most cells would be blank, so the records themselves may be rendered inline.
    if (isLookup || (path === base && path.children.size <= MAX_COLUMN_COUNT)) return { kind: 'columns' };
    const layout = inferObjectLayout(schema, path, nodes, rowCount);
    const isApplicable = layout.kind === 'inline' ? canInline() : path !== base;
    return isApplicable ? layout : { kind: 'columns' };
  }

  /** Returns the index or map key of `record`, prefixed with those of its enclosing records, such as `3.0`. */
  private getRowId(record: number): string {
    const { schema } = this;
    const { document } = schema;
    return this.rowIdCache.getOrInsertComputed(record, () => {
      let parentRecord = document.parent[record]!;
      while (parentRecord > ROOT && !getNodePath(schema, parentRecord).isItem)
        parentRecord = document.parent[parentRecord]!;
      const isMapEntry = getNodePath(schema, record).name === '*';
      const localId = isMapEntry
        ? quoteRowId(getNodeKey(document, record) ?? '')
        : String(this.locator.getIndex(record));
      const hasParentId = parentRecord > ROOT && !this.isMainDocument(parentRecord);
      return hasParentId ? `${this.getRowId(parentRecord)}.${localId}` : localId;
    });
  }
}

const quoteRowId = (key: string): string => (/, |\]/.test(key) ? quoteJsonString(key) : quoteCell(key));

function createColumn(
  schema: DocumentSchema,
  base: Path,
  indexByRow: Map<number, number>,
  path: Path,
  nodes: number[],
): TableColumn {
  const { document } = schema;
  const cells = Array.from(indexByRow, (): string | undefined => undefined);
  // An empty object that only some records have is significant by its presence.
  const isPresenceFlag = path.children.size === 0 && path.nodes.length < (path.parent?.nodes.length ?? 0);
  for (const node of nodes) {
    if (isEmpty(document, node) && !(isPresenceFlag && document.kind[node] === Kind.Object)) continue;
    const rowIndex = indexByRow.get(findEnclosingRecord(schema, node, base))!;
    const cell = isContainer(document, node) ? renderInline(schema, node) : quoteCell(getValueText(schema, node));
    // A key may occur twice in a record without forming a list.
    cells[rowIndex] = cells[rowIndex] === undefined ? cell : `${cells[rowIndex]}; ${cell}`;
  }
  return { label: quoteName(formatPath(path, base), MAX_LABEL_LENGTH) || 'value', cells };
}

/** Numbers colliding labels, such as those of the key "a.b" and of the key b inside a. */
function deduplicateLabels(columns: TableColumn[]): TableColumn[] {
  const countByLabel = new Map<string, number>();
  return columns.map(({ label, cells }) => {
    const count = (countByLabel.get(label) ?? 0) + 1;
    countByLabel.set(label, count);
    return { label: count > 1 ? `${label} (${count})` : label, cells };
  });
}
