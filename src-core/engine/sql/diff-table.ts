// A diff as a table: one row for each file, with its status and line counts.
import { getNodeText, Kind, type Document } from '../../formats/document.ts';
import type { DocumentSchema } from '../schema/document-schema.ts';
import { getLineNumber } from '../schema/lines.ts';
import { TEXT_CODEC } from '../values/column-types.ts';
import { INTEGER_CODEC, type ColumnDefinition, type TableDefinition } from './table.ts';

interface DiffFile {
  /** The Section whose text is the file's header. */
  node: number;
  commit: string | undefined;
  path: string | undefined;
  /** Set for a renamed or copied file. */
  oldPath: string | undefined;
  status: 'added' | 'deleted' | 'modified' | 'renamed' | 'copied';
  /** Undefined for a binary file. */
  additionCount?: number;
  deletionCount?: number;
}

const FILE_HEADER_PATTERN = /diff -\S|Index: \S|--- .*\n\+\+\+ /y;
const COMMIT_PATTERN = /^(?:commit:? ['"]?|From )([\da-f]{7,64})\b/i;
/** The path of the missing side of an added or deleted file. GitPython prints `None`. */
const NULL_PATH_PATTERN = /^(?:\/dev\/null|None)$/;
/** The end of a patch from `git format-patch`, which is not a deleted line. */
const SIGNATURE_PATTERN = /^-- \n\d+\.\d.*\s*$/m;
const COLUMN_ALIASES: Record<string, string[]> = {
  path: ['file', 'filename', 'file_path', 'new_path'],
  additions: ['added', 'insertions', 'lines_added', 'added_lines'],
  deletions: ['deleted', 'removed', 'lines_deleted', 'lines_removed', 'deleted_lines'],
};

/** Returns undefined when the document has no file header of a diff. */
export function defineDiffTable(schema: DocumentSchema): TableDefinition | undefined {
  const { document } = schema;
  const files = parseFiles(schema);
  if (files.length === 0) return undefined;
  const defineText = (name: string, getText: (file: DiffFile) => string | undefined): ColumnDefinition => ({
    name,
    codec: TEXT_CODEC,
    getCell: (row) => getText(files[row]!),
  });
  const defineCount = (name: string, getCount: (file: DiffFile) => number | undefined): ColumnDefinition => ({
    ...defineText(name, (file) => getCount(file)?.toString()),
    codec: INTEGER_CODEC,
  });
  const columns = [
    ...(files.some(({ commit }) => commit) ? [defineText('commit', ({ commit }) => commit)] : []),
    defineText('path', ({ path }) => path),
    defineText('old_path', ({ oldPath }) => oldPath),
    defineText('status', ({ status }) => status),
    defineCount('additions', ({ additionCount }) => additionCount),
    defineCount('deletions', ({ deletionCount }) => deletionCount),
    defineCount('line', ({ node }) => getLineNumber(document.source, document.sourceStart[node]!)),
  ];
  return {
    name: 'files',
    rowNoun: 'changed files',
    rowCount: files.length,
    getColumns: () => columns,
    findUnlistedColumn(alias) {
      const column = columns.find(({ name }) => COLUMN_ALIASES[name]?.includes(alias.toLowerCase()));
      return column && { ...column, name: alias, isHidden: true };
    },
  };
}

function parseFiles({ document, paths }: DocumentSchema): DiffFile[] {
  const { kind, parent, text, textStart } = document;
  const files: DiffFile[] = [];
  for (const node of paths.text.nodes) {
    FILE_HEADER_PATTERN.lastIndex = textStart[node]!;
    if (kind[node] !== Kind.Section || !FILE_HEADER_PATTERN.test(text)) continue;
    const content = readSection(document, node);
    const hunkStart = content.search(/^@@+ -\d/m);
    const header = hunkStart < 0 ? content : content.slice(0, hunkStart);
    const isBinary = /^(?:Binary files |GIT binary patch)/m.test(header);
    const file: DiffFile = {
      node,
      commit: COMMIT_PATTERN.exec(getNodeText(document, parent[node]!))?.[1],
      ...parseHeader(header),
      ...(isBinary ? {} : countChangedLines(content.slice(header.length))),
    };
    if (file.path !== undefined) files.push(file);
  }
  return files;
}

/** Rejoins a line that was split between nodes, since its second part could start with a marker. */
function readSection(document: Document, section: number): string {
  const { next, source, sourceStart, sourceEnd } = document;
  let content = getNodeText(document, section);
  for (let node = section + 1; node < next[section]!; node++) {
    const gap = node > section + 1 ? source.text.slice(sourceEnd[node - 1], sourceStart[node]) : '\n';
    content += (gap === '' || gap === ' ' ? gap : '\n') + getNodeText(document, node);
  }
  return content;
}

function parseHeader(header: string): Pick<DiffFile, 'path' | 'oldPath' | 'status'> {
  const findPath = (pattern: RegExp): string | undefined => {
    const path = pattern.exec(header)?.[1];
    return path && unquotePath(path);
  };
  const sourcePath = findPath(/^(?:rename|copy) from (.+)/m);
  if (sourcePath) {
    const status = /^copy from /m.test(header) ? 'copied' : 'renamed';
    return { path: findPath(/^(?:rename|copy) to (.+)/m), oldPath: sourcePath, status };
  }
  const before = findPath(/^--- ([^\t\n]+)/m);
  const after = findPath(/^\+\+\+ ([^\t\n]+)/m);
  const isAdded = /^new file mode /m.test(header) || NULL_PATH_PATTERN.test(before ?? '');
  const isDeleted = /^deleted file mode /m.test(header) || NULL_PATH_PATTERN.test(after ?? '');
  // Without hunks, only the first line names the file. Its two paths are equal, so they split in the middle.
  const pathPair = /^diff --git (.+)/.exec(header)?.[1];
  const path =
    (isDeleted ? before : after) ??
    (pathPair ? unquotePath(pathPair.slice((pathPair.length + 1) / 2)) : findPath(/^(?:Index:|diff --cc) (.+)/));
  const hasPrefix = pathPair
    ? /^"?[a-z]\//.test(pathPair) && !pathPair.endsWith(` ${pathPair.slice(0, pathPair.length >> 1)}`)
    : (isAdded || before?.startsWith('a/')) && (isDeleted || after?.startsWith('b/'));
  return {
    path: hasPrefix ? path?.slice('a/'.length) : path,
    oldPath: undefined,
    status: isAdded ? 'added' : isDeleted ? 'deleted' : 'modified',
  };
}

/** Git quotes a path with special characters, and writes its UTF-8 bytes as octal escapes. */
function unquotePath(path: string): string {
  if (!path.startsWith('"')) return path;
  return path.slice(1, -1).replace(/(?:\\[0-3][0-7]{2})+|\\(["\\])/g, (escapes, character?: string) => {
    const octets = escapes.split('\\').slice(1);
    return character ?? Buffer.from(octets.map((octet) => parseInt(octet, 8))).toString();
  });
}

function countChangedLines(hunks: string): Pick<DiffFile, 'additionCount' | 'deletionCount'> {
  // The diff of a merge has one marker column for each parent.
  const markerCount = Math.max(1, hunks.indexOf(' ') - 1);
  const lines = hunks.replace(SIGNATURE_PATTERN, '');
  const countLines = (marker: string): number =>
    lines.match(new RegExp(`(?<=\\n) {0,${markerCount - 1}}[${marker}]`, 'g'))?.length ?? 0;
  return { additionCount: countLines('+'), deletionCount: countLines('-') };
}
