// Describes a node's position: its address in structured data (`items[3].spec`) and the headings above it in text.
import { findLowerBound } from '../../common/sorting.ts';
import { getChildren, getNodeKey, getNodeText, Kind, ROOT } from '../../formats/document.ts';
import { getFieldNodes, getNodePath, isRecordList, type DocumentSchema } from '../schema/document-schema.ts';
import { getKeyFields } from '../schema/key-fields.ts';
import { getAncestors, getTextLength, isContainer, isText } from '../schema/nodes.ts';
import { quoteName, truncateLine } from './quote.ts';

const MAX_KEY_LENGTH = 200;
const MAX_HEADING_LENGTH = 90;
const MAX_HEADING_SCAN_LENGTH = 1000;
const MAX_HEADING_COUNT = 4;
const NAMED_ELEMENT_PATTERN = /"|^(?:dialog|alertdialog|navigation|banner|contentinfo|form|iframe)\b/;

export const trimLeadingDot = (address: string): string => address.replace(/^\./, '');

/** Truncation keeps the outermost heading, which may name the file or record. */
export const joinHeadings = (headings: string[]): string =>
  (headings.length > MAX_HEADING_COUNT ? [headings[0], '…', ...headings.slice(1 - MAX_HEADING_COUNT)] : headings).join(
    ' > ',
  );

export class NodeLocator {
  readonly schema: DocumentSchema;
  private readonly childrenCache = new Map<number, number[]>();
  private readonly headingCache = new Map<number, string>();
  private readonly namedAddressCache = new Map<number, string>();

  constructor(schema: DocumentSchema) {
    this.schema = schema;
  }

  /** Returns the zero-based index of `node` among its siblings of the same path. */
  getIndex(node: number): number {
    const { document } = this.schema;
    const parent = document.parent[node]!;
    const { nodes, isRecursive } = getNodePath(this.schema, node);
    if (!isRecursive) return findLowerBound(nodes, node) - findLowerBound(nodes, parent + 1);
    const siblings = this.childrenCache.getOrInsertComputed(parent, () => getChildren(document, parent));
    return findLowerBound(siblings, node);
  }

  /** Returns the last segment of the address: `.key`, `[3]`, or `.tag[3]` for a repeated tag. */
  formatSegment(node: number): string {
    const { document } = this.schema;
    const key = getNodeKey(document, node);
    const path = getNodePath(this.schema, node);
    const parent = document.parent[node]!;
    if (parent === ROOT || isText(document, parent)) return path.name && `.${path.name}`;
    if (key === undefined || document.kind[parent] === Kind.Array) return `[${this.getIndex(node)}]`;
    return `.${quoteName(key, MAX_KEY_LENGTH)}${path.isItem && path.name !== '*' ? `[${this.getIndex(node)}]` : ''}`;
  }

  formatAddress(node: number): string {
    return this.joinSegments(node, () => undefined);
  }

  /** Appends each enclosing record's title to its segment, which distinguishes two files named `index.ts`. */
  formatNamedAddress(node: number): string {
    return this.namedAddressCache.getOrInsertComputed(node, () =>
      this.joinSegments(node, (record) => this.findRecordTitle(record)),
    );
  }

  /** Returns the headings and address of the list that contains `row`, or of `row` itself when it is no list item. */
  formatRowLocation(row: number): string {
    const { document } = this.schema;
    const container = getNodePath(this.schema, row).isItem ? document.parent[row]! : row;
    const headings = getAncestors(document, row)
      .filter((ancestor) => isText(document, ancestor) && getTextLength(document, ancestor) > 0)
      .reverse()
      .map((ancestor) => this.getHeading(ancestor));
    return [joinHeadings(headings), this.formatNamedAddress(container)].filter(Boolean).join(' > ');
  }

  /** Returns, outermost first, the field that contains the text node, its headings and its named page ancestors. */
  getBreadcrumbs(node: number): string[] {
    const { document } = this.schema;
    return getAncestors(document, node)
      .reverse()
      .filter((ancestor) => isText(document, ancestor))
      .flatMap((ancestor) => [
        getNodeKey(document, ancestor) === undefined ? '' : this.formatNamedAddress(ancestor),
        this.hasName(ancestor) ? this.getHeading(ancestor) : '',
      ])
      .filter((heading, depth, headings) => heading && !isRepeatedName(heading, headings.slice(0, depth)));
  }

  getHeading(node: number): string {
    return this.headingCache.getOrInsertComputed(node, () => {
      const text = getNodeText(this.schema.document, node).slice(0, MAX_HEADING_SCAN_LENGTH);
      const firstLine = text.split('\n').find((line) => /[\p{L}\p{N}]/u.test(line)) ?? '';
      return truncateLine(firstLine.replace(/^\s*(?:#+|-)\s+|(?<=\])\(\S{1,400}?\)/g, ''), MAX_HEADING_LENGTH);
    });
  }

  /** False only for a page element that has neither an accessible name nor a landmark role. */
  hasName(node: number): boolean {
    return this.schema.document.kind[node] !== Kind.Element || NAMED_ELEMENT_PATTERN.test(this.getHeading(node));
  }

  private joinSegments(leaf: number, findTitle: (record: number) => string | undefined): string {
    const { document } = this.schema;
    const segments = [leaf, ...getAncestors(document, leaf)].reverse().map((node) => {
      if (isText(document, node) && getNodeKey(document, node) === undefined) return '';
      const title = isContainer(document, node) ? findTitle(node) : undefined;
      return `${this.formatSegment(node)}${title ? `(${truncateLine(title, MAX_KEY_LENGTH)})` : ''}`;
    });
    return trimLeadingDot(segments.join(''));
  }

  private findRecordTitle(record: number): string | undefined {
    const list = getNodePath(this.schema, record);
    const titleField = isRecordList(list) ? getKeyFields(list).title : undefined;
    const [node] = titleField ? getFieldNodes(this.schema, titleField, record) : [];
    return node === undefined ? undefined : getNodeText(this.schema.document, node);
  }
}

/** A page cell often has the same accessible name as its row. */
function isRepeatedName(heading: string, ancestorHeadings: string[]): boolean {
  const name = /^\S+ (".{12,50})/.exec(heading)?.[1];
  return name !== undefined && ancestorHeadings.some((ancestorHeading) => ancestorHeading.includes(name));
}
