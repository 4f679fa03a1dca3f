// Renders a log with each repeated template defined once.
import type { Span } from '../../api/call.ts';
import { findLowerBound } from '../../common/sorting.ts';
import { getNodeText, ROOT } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { isVariableToken, splitEntry } from '../schema/log-templates.ts';
import { isContainer, isText } from '../schema/nodes.ts';
import { NodeLocator } from '../view/node-locator.ts';
import { escapeMarkers } from '../view/quote.ts';
import { getSourceText } from './nested-objects.ts';
import type { TableBody } from './render-table.ts';

const MIN_TEMPLATE_USE_COUNT = 3;
const PLACEHOLDER = '◇';
const LEGEND = `Wording that repeats is defined first; a line "§N a b" is that wording with a and b in place of its ${PLACEHOLDER} marks.`;

const escapeEntry = (text: string): string => escapeMarkers(text).replace(/^§/gm, '(quoted) §');

export function renderLogTable(schema: DocumentSchema, nodeRange: Span): TableBody {
  const texts = collectEntryTexts(schema, nodeRange);
  const entries = texts.map(splitEntry);
  const indexesByTemplate = new Map<string, number[]>();
  entries.forEach((tokens, entryIndex) => {
    if (texts[entryIndex]!.includes(PLACEHOLDER)) return;
    const template = tokens.map((token, index) => (index % 2 === 1 && isVariableToken(token) ? PLACEHOLDER : token));
    indexesByTemplate.getOrInsertComputed(template.join(''), () => []).push(entryIndex);
  });

  const definitions: string[] = [];
  const lines = texts.map(escapeEntry);
  for (const entryIndexes of indexesByTemplate.values()) {
    if (entryIndexes.length < MIN_TEMPLATE_USE_COUNT) continue;
    const firstEntry = entries[entryIndexes[0]!]!;
    const isParameter = firstEntry.map((token, index) =>
      entryIndexes.some((other) => entries[other]![index] !== token),
    );
    const name = `§${definitions.length + 1}`;
    const template = firstEntry.map((token, index) => (isParameter[index] ? PLACEHOLDER : token)).join('');
    definitions.push(`${name} (×${entryIndexes.length}) = ${escapeEntry(template)}`);
    for (const entryIndex of entryIndexes)
      lines[entryIndex] = [name, ...entries[entryIndex]!.filter((_, index) => isParameter[index])].join(' ');
  }
  return { legend: LEGEND, lines: [...definitions, '', ...lines] };
}

/** Returns the entries in order. Structured data between them is quoted from the source, after its address. */
function collectEntryTexts(schema: DocumentSchema, nodeRange: Span): string[] {
  const { document, paths } = schema;
  const hasEntries = (node: number): boolean =>
    (paths.text.nodes[findLowerBound(paths.text.nodes, node)] ?? Infinity) < document.next[node]!;
  const locator = new NodeLocator(schema);
  const texts: string[] = [];
  for (let node = Math.max(ROOT + 1, nodeRange.start); node < nodeRange.end; node++) {
    const isField = document.parent[node]! > ROOT && isContainer(document, document.parent[node]!);
    const addressPrefix = isField ? `${locator.formatAddress(node)}: ` : '';
    if (isText(document, node)) texts.push(addressPrefix + getNodeText(document, node));
    else if (!hasEntries(node)) {
      texts.push(addressPrefix + getSourceText(schema, node));
      node = document.next[node]! - 1;
    }
  }
  return texts;
}
