#!/usr/bin/env node
// Imports only the command that runs: every client waits for a relay's start-up, and a script for that of `filter`.
import { getErrorMessage } from '../common/errors.ts';

const MIN_NODE_VERSION = 26;

const [command, ...args] = process.argv.slice(2);

/** A `--help` after `--` belongs to the server's command. */
const hasHelpFlag = /^-(?:h|-help)$/.test(args.find((argument) => /^-(?:-|h|-help)$/.test(argument)) ?? '');

async function runCommand(): Promise<void> {
  if ((command === 'wrap' || command === 'bridge') && !hasHelpFlag) {
    const { runRelay } = await import('./relay-command.ts');
    process.exit(await runRelay(command, args));
  }
  const { runProgram } = await import('./program.ts');
  await runProgram();
}

// A closed stderr must not terminate the process.
process.stderr.on('error', () => {});
// A client may resolve another Node than the user's shell. A relay continues, since it can still pass results whole.
if (!process.versions['electron'] && parseInt(process.versions.node, 10) < MIN_NODE_VERSION) {
  process.stderr.write(
    `winnow: Node ${MIN_NODE_VERSION} or later is needed, and ${process.execPath} is ${process.version}.\n`,
  );
}
// A write over the file size limit should only fail. The lock library's exit hooks would make SIGXFSZ fatal.
if (process.platform !== 'win32') process.on('SIGXFSZ', () => {});
runCommand().catch((error: unknown) => {
  process.stderr.write(`winnow: ${getErrorMessage(error)}\n`, () => process.exit(1));
});
