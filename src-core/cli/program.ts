import { Command } from 'commander';
import type { Check } from '../api/clients.ts';
import { DEFAULT_REDIRECT_URL } from '../api/remote.ts';
import { registerConnectCommands } from './connect-command.ts';
import { registerFilterCommands } from './filter-command.ts';
import type { LoginOptions } from './login.ts';
import { registerStatsCommand } from './stats-command.ts';
import manifest from '../../package.json' with { type: 'json' };

/** Runs every command except a relay, and prints all help. Each command imports its implementation lazily. */
export async function runProgram(): Promise<void> {
  const program = new Command('winnow').description(manifest.description).version(manifest.version);
  program.showHelpAfterError('See "winnow --help".');
  registerRelayHelp(program);
  registerFilterCommands(program);
  registerStatsCommand(program);
  registerConnectCommands(program);
  registerLoginCommands(program);
  registerDoctorCommand(program);
  // Commander would otherwise expect a packaged app's arguments when Electron runs as Node.
  await program.parseAsync(process.argv, { from: 'node' });
}

const LABEL_WIDTH = 9;

function registerDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check the chain from each client to its servers, and name the fixes')
    .option('--json', 'print the checks as JSON')
    .option('--no-start', 'do not start the connected servers')
    .action(async ({ json, start }: { json?: boolean; start: boolean }) => {
      const { getHostEnvironment } = await import('../clients/index.ts');
      const { runChecks } = await import('../doctor/doctor.ts');
      const checks = await runChecks(getHostEnvironment(), { startServers: start });
      const ok = checks.every(({ status }) => status !== 'failed');
      console.log(json ? JSON.stringify({ ok, checks }, null, 2) : checks.map(formatCheck).join('\n'));
      if (!ok) process.exitCode = 1;
    });
}

function formatCheck({ status, subject, message, fix }: Check): string {
  const text = `${subject}: ${message}${fix ? `\nFix: ${fix}` : ''}`;
  return status.padEnd(LABEL_WIDTH) + text.replaceAll('\n', `\n${' '.repeat(LABEL_WIDTH)}`);
}

function registerLoginCommands(program: Command): void {
  program
    .command('login')
    .description('sign in to a remote MCP server or an mcpd')
    .argument('<url>', 'the address given to --url or --mcpd')
    .option('--token', 'save a token, read from a prompt or stdin, even if the server offers a browser sign-in')
    .option('--headers', 'save secret headers, read as "Name: value" from a prompt or stdin')
    .option('--client-id <id>', 'sign in through your own OAuth app; its secret is read from a prompt or stdin')
    .option('--client-metadata-url <url>', 'sign in with a client ID metadata document that you host; Winnow has none')
    .option('--redirect-url <url>', `the redirect address of that app or document (default: ${DEFAULT_REDIRECT_URL})`)
    .option('--scope <scopes>', 'the permissions to ask for, separated by spaces')
    .option('--no-browser', 'print the address of the sign-in page without opening it')
    .action(async (url: string, options: LoginOptions) => (await import('./login.ts')).runLogin(url, options));

  program
    .command('logout')
    .description('forget the sign-in, token and headers saved for an address')
    .argument('<url>')
    .action(async (url: string) => (await import('./login.ts')).runLogout(url));
}

const RELAY_SUMMARIES = {
  wrap: 'relay an MCP server and filter its large results',
  bridge: 'the same, filtered by the Winnow app; results pass whole while it is not running',
};

/** Registers only the help text: `main.ts` runs a relay without loading commander. */
function registerRelayHelp(program: Command): void {
  for (const [mode, summary] of Object.entries(RELAY_SUMMARIES)) {
    program
      .command(mode)
      .description(summary)
      .usage('[options] (-- COMMAND... | --url URL | --mcpd [URL])')
      .option('--name <name>', "the server's name in rules and savings (default: from the command or address)")
      .option('--url <url>', 'a remote MCP server, in place of a command')
      .option('--mcpd [url]', 'an mcpd daemon, in place of a command (default: the mcpdUrl setting)')
      .option('--url-env <variable>', 'as --url, with the address in an environment variable')
      .option('--header-env <name=variable>', 'a header from an environment variable, if it is set; may be repeated')
      .option('--bearer-env <variable>', 'a bearer token from an environment variable')
      .option('--header <line>', '"Name: value" for --url or --mcpd; may be repeated, and ${VAR} is expanded')
      .option('--home <directory>', "Winnow's directory (default: WINNOW_HOME, else ~/.winnow)")
      .addHelpText(
        'after',
        `\nExample:\n  winnow ${mode} -- npx -y @modelcontextprotocol/server-filesystem ~/Documents`,
      );
  }
}
