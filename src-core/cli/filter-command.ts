import { Option, type Command } from 'commander';
import { QUERY_TOOL } from '../api/tool-definitions.ts';
import type { JsonObject } from '../common/json.ts';
import type { FilterOptions } from './filter-actions.ts';

type QueryOption = Exclude<keyof typeof QUERY_TOOL.inputSchema.properties, 'handle'>;

const QUERY_HELP: Record<QueryOption, string> = {
  sql: 'a SQLite SELECT on the table result',
  intent: 'a new question, then | and words that the answer is likely to use',
  match: 'text or /regex/ to look for',
  offset: 'rows or matches to skip',
  lines: 'a range such as 10-80',
  page: 'a page of the exact original, from 1',
};

export function registerFilterCommands(program: Command): void {
  program
    .command('filter')
    .description('print the part of a file that answers a question')
    .argument('[file]', 'by default, standard input')
    .option(
      '-i, --intent <text>',
      'one need per line as "question | likely words", then optional SQL on table result; or "all"',
    )
    .option('--encoding <name>', 'of input without a byte order mark, such as windows-1252', 'utf-8')
    .option('--replace-invalid', 'show bytes that do not fit the encoding as \ufffd, instead of refusing the input')
    .addHelpText('after', '\nExample:\n  winnow filter app.log --intent "why did the import fail | error timeout"')
    .action(async (file: string | undefined, options: FilterOptions) => {
      await (await import('./filter-actions.ts')).filterFile(file, options);
    });

  const query = program
    .command('query')
    .description('read what a view left out, as winnow_query does')
    .argument('<handle>', 'the wn_… that the view shows')
    .action(async (handle: string, options: JsonObject) => {
      await (await import('./filter-actions.ts')).queryHandle({ handle, ...options });
    });
  for (const name of Object.keys(QUERY_HELP) as QueryOption[]) query.addOption(createQueryOption(name));
  // The engine answers each of these with the statement that does its job.
  for (const flags of [
    '--where <text>',
    '--sort <text>',
    '--count',
    '--group-by <text>',
    '--fields <text>',
    '--list <text>',
    '--limit <number>',
  ]) {
    query.addOption(new Option(flags).hideHelp());
  }
}

function createQueryOption(name: QueryOption): Option {
  const { type } = QUERY_TOOL.inputSchema.properties[name];
  const value = { integer: ' <number>', string: ' <text>' }[type];
  const option = new Option(`--${name}${value}`, QUERY_HELP[name]);
  // A non-numeric value is forwarded unchanged, so that the engine's error can quote it.
  return type === 'integer' ? option.argParser((text) => (/^\d+$/.test(text) ? Number(text) : text)) : option;
}
