// Measures the first `tools/list` of a session, which the relay compacts before the compiler has optimized anything.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatTable } from '../eval/table.ts';
import { withSessions, type BenchContext } from './routes.ts';
import { checkLimitForEach, formatNumber, measureInterleaved, type Report } from './targets.ts';

const LIST_SERVER = join(import.meta.dirname, '../definitions/list-server.ts');
const SESSION_COUNT = 9;
const MAX_ADDED_MS = 20;
const VERBS = ['get', 'list', 'search', 'create', 'update', 'delete', 'export', 'archive', 'compare', 'assign'];
const NOUNS = ['order', 'invoice', 'parcel', 'depot', 'route', 'driver', 'customer', 'refund', 'tariff', 'manifest'];

/** Has the redundancy of a schema that a Python framework generates, so that compaction edits every tool. */
function createTool(verb: string, noun: string, propertyCount: number) {
  const properties = NOUNS.slice(0, propertyCount).map((name, index) => [
    `${name}_id`,
    {
      ...(index % 2 ? { anyOf: [{ type: 'string' }, { type: 'null' }], default: null } : { type: 'string' }),
      title: `${name} id`,
      description: `The ${name} that the ${noun} belongs to, as an id or an exact name.`,
    },
  ]);
  const isReadOnly = VERBS.indexOf(verb) < 3;
  return {
    name: `${verb}_${noun}`,
    description: `Runs ${verb} on one ${noun}.\n\n    Returns:\n        The ${noun} as JSON, or an error message.\n    `,
    inputSchema: { type: 'object', properties: Object.fromEntries(properties), required: ['order_id'] },
    outputSchema: { type: 'object', properties: { result: { type: 'string' } }, required: ['result'] },
    annotations: { title: `${verb} ${noun}`, readOnlyHint: isReadOnly, destructiveHint: verb === 'delete' },
  };
}

/** Writes 100 tools in about 125 KB, the size of the largest lists of public servers. */
function writeToolList(tempDirectory: string) {
  const path = join(tempDirectory, 'tool-list.json');
  const tools = VERBS.flatMap((verb) => NOUNS.map((noun, index) => createTool(verb, noun, index + 1)));
  writeFileSync(path, JSON.stringify({ tools }));
  return path;
}

/** `path` is a saved `tools/list` result. */
export async function measureToolList({ tempDirectory, routes }: BenchContext, path?: string): Promise<Report> {
  const listPath = path ?? writeToolList(tempDirectory);
  const ownRoutes = routes.filter(({ kind }) => kind !== 'peer');
  const medians = await withSessions(ownRoutes, [process.execPath, LIST_SERVER, listPath], tempDirectory, (sessions) =>
    measureInterleaved(sessions, SESSION_COUNT, async (session) => {
      const client = await session.connect();
      await client.close();
      return [client.listMs];
    }),
  );
  const directMs = medians[ownRoutes.findIndex(({ kind }) => kind === 'direct')]!;
  const addedTimes = ownRoutes.flatMap(({ name, kind }, index): [string, number][] =>
    kind === 'winnow' ? [[name, medians[index]! - directMs]] : [],
  );
  const result = JSON.parse(readFileSync(listPath, 'utf8'));
  const label = `${result.tools.length} tools in ${Math.round(JSON.stringify(result).length / 1000)} KB`;
  return {
    targets: checkLimitForEach(`A list of ${label}, compacted, over direct`, MAX_ADDED_MS, ' ms', addedTimes),
    details: formatTable(
      ownRoutes.map(({ name }, index) => ({ 'The first tool list': name, 'Median ms': formatNumber(medians[index]!) })),
    ),
  };
}
