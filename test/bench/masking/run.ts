// Measures the masker's false negatives on generated secrets, and its false positives and CPU time on corpora.
// Usage: node test/bench/masking/run.ts CORPUS_DIRECTORY [--seed TEXT] [--verbose]
import { randomBytes } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { PLACEHOLDER_PREFIX } from '../../../src-core/api/secret-placeholder.ts';
import { maskSecrets } from '../../../src-core/masking/masker.ts';
import {
  createRandomText,
  hasSecretFragment,
  SECRET_GENERATORS,
  SECRET_CONTEXTS,
} from '../../masking/generated-secrets.ts';

const SAMPLES_PER_CONTEXT = 25;
const CONTEXT_LENGTH = 50;
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: 'bench' }, verbose: { type: 'boolean' } },
});
const [corpusDirectory] = positionals;
if (!corpusDirectory) throw new Error('Give the directory of the corpora as the first argument.');
const key = randomBytes(32);

const createResultLine = (text: string) =>
  Buffer.from(JSON.stringify({ result: { content: [{ type: 'text', text }] } }));
const parseResultText = (line: Buffer): string => JSON.parse(line.toString()).result.content[0].text;

function measureFalseNegatives() {
  const random = createRandomText(options.seed);
  const contexts = Object.entries(SECRET_CONTEXTS);
  const samplesPerKind = contexts.length * SAMPLES_PER_CONTEXT;
  let totalFalseNegativeCount = 0;
  for (const [kind, generateSecret] of Object.entries(SECRET_GENERATORS)) {
    let falseNegativeCount = 0;
    for (const [name, [embed, decode]] of contexts) {
      for (let sample = 0; sample < SAMPLES_PER_CONTEXT; sample++) {
        const secret = generateSecret(random);
        const text = decode(parseResultText(maskSecrets(createResultLine(embed(secret.text)), () => key).line));
        if (!hasSecretFragment(text, secret)) continue;
        if (falseNegativeCount++ < 3 && options.verbose)
          console.log(`  ${name}: ${JSON.stringify(text.slice(0, 200))}`);
      }
    }
    console.log(`${kind}: ${falseNegativeCount} of ${samplesPerKind} not masked`);
    totalFalseNegativeCount += falseNegativeCount;
  }
  console.log(
    `False negatives: ${totalFalseNegativeCount} of ${samplesPerKind * Object.keys(SECRET_GENERATORS).length}\n`,
  );
}

function measureFalsePositives(directory: string) {
  const files = globSync('**/*', { cwd: directory, withFileTypes: true }).filter((entry) => entry.isFile());
  const totals = { bytes: 0, cpuMs: 0, changedFiles: 0, placeholders: 0 };
  for (const { parentPath, name } of files) {
    const path = join(parentPath, name);
    const line = createResultLine(readFileSync(path, 'utf8'));
    const startUsage = process.threadCpuUsage();
    const masked = maskSecrets(line, () => key);
    const { user, system } = process.threadCpuUsage(startUsage);
    totals.cpuMs += (user + system) / 1000;
    totals.bytes += line.length;
    if (masked.line === line) continue;
    const text = parseResultText(masked.line);
    const matches = [...text.matchAll(new RegExp(PLACEHOLDER_PREFIX, 'g'))];
    totals.changedFiles++;
    totals.placeholders += matches.length;
    console.log(`${relative(directory, path)}: ${matches.length} (${masked.kinds.join(', ')})`);
    if (!options.verbose) continue;
    const original = parseResultText(line);
    for (const { index } of matches.slice(0, 6)) {
      const context = text.slice(Math.max(0, index - CONTEXT_LENGTH), index);
      const start = original.indexOf(context);
      console.log(`  ${JSON.stringify(start < 0 ? context : original.slice(start, start + 2 * CONTEXT_LENGTH))}`);
    }
  }
  const megabytes = totals.bytes / 1e6;
  console.log(
    `Masked: ${totals.placeholders} values in ${totals.changedFiles} of ${files.length} files (${megabytes.toFixed(1)} MB)`,
  );
  console.log(`CPU time: ${(totals.cpuMs / megabytes).toFixed(1)} ms per MB`);
}

measureFalseNegatives();
measureFalsePositives(corpusDirectory);
