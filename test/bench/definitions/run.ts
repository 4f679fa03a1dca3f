// Measures tool definitions through the built relay, and checks their schemas on generated arguments.
// Usage: node test/bench/definitions/run.ts DIRECTORY
// DIRECTORY holds one JSON file for each server, with the `result` of its `tools/list` reply.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { z } from 'zod';
import { DEFINITION_MODES, type DefinitionMode } from '../../../src-core/api/settings.ts';
import { countTokens } from '../../../src-core/engine/values/tokens.ts';
import { updateSettings } from '../../../src-core/store/settings-update.ts';
import { compareSchemas } from '../../relay/definitions/schema-arbitraries.ts';
import { winnowBin } from '../../support/paths.ts';

const MAX_RATIOS = { compact: 1, brief: 0.45 };
const SAMPLE_COUNT = 100;
const SEED = 1709;
const LIST_SERVER = join(import.meta.dirname, 'list-server.ts');

const countDefinitionTokens = (tools: any[]) =>
  tools.reduce(
    (sum, { name, description, inputSchema }) => sum + countTokens(JSON.stringify({ name, description, inputSchema })),
    0,
  );

/** Uses `bridge`, which is the same relay as `wrap` and starts no engine. */
async function listThroughRelay(path: string, definitions: DefinitionMode) {
  const home = mkdtempSync(join(tmpdir(), 'winnow-definitions-'));
  updateSettings(home, { servers: { saved: { definitions } } });
  const client = new Client({ name: 'claude-ai', version: '1' });
  const args = [winnowBin, 'bridge', '--name', 'saved', '--', process.execPath, LIST_SERVER, path];
  try {
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env: { HOME: home, WINNOW_HOME: home } }),
    );
    return (await client.request({ method: 'tools/list' }, z.object({ tools: z.array(z.any()) }))).tools;
  } finally {
    await client.close();
    rmSync(home, { recursive: true, force: true });
  }
}

const directory = process.argv[2];
const fileNames = directory ? readdirSync(directory).filter((name) => name.endsWith('.json')) : [];
if (fileNames.length === 0) throw new Error('Expected a directory of JSON files with tools/list results.');

const totals = { tools: 0, withIntent: 0, direct: 0, compact: 0, brief: 0, full: 0 };
const argumentCounts = { valid: 0, invalid: 0 };
const rows: Record<string, typeof totals> = {};
for (const fileName of fileNames) {
  const path = join(directory!, fileName);
  const { tools } = JSON.parse(readFileSync(path, 'utf8'));
  const row = { ...totals, tools: tools.length, direct: countDefinitionTokens(tools) };
  const listings: Record<string, any[]> = {};
  for (const mode of DEFINITION_MODES) {
    listings[mode] = await listThroughRelay(path, mode);
    row[mode] = countDefinitionTokens(listings[mode]);
  }
  for (const [index, { name, inputSchema: original }] of tools.entries()) {
    const [compact, brief] = [listings.compact![index].inputSchema, listings.brief![index].inputSchema];
    const { validCount, invalidCount, disagreements } = await compareSchemas(
      { original, compact, brief },
      SAMPLE_COUNT,
      SEED,
    );
    if (disagreements.length > 0)
      throw new Error(`The schemas of ${name} disagree on ${JSON.stringify(disagreements[0])}.`);
    argumentCounts.valid += validCount;
    argumentCounts.invalid += invalidCount;
  }
  row.withIntent = listings
    .compact!.slice(0, tools.length)
    .filter((tool) => tool.inputSchema.properties?.intent).length;
  rows[basename(fileName, '.json')] = row;
  for (const key of Object.keys(totals) as (keyof typeof totals)[]) totals[key] += row[key];
}
console.table({ ...rows, total: totals });
console.log(`The schemas agree on ${argumentCounts.valid} valid and ${argumentCounts.invalid} invalid arguments.`);
for (const mode of ['compact', 'brief'] as const) {
  const ratio = totals[mode] / totals.direct;
  console.log(`${mode}: ${(ratio * 100).toFixed(1)}% of direct; the target is at most ${MAX_RATIOS[mode] * 100}%`);
  if (ratio > MAX_RATIOS[mode]) process.exitCode = 1;
}
