import { Option, type Command } from 'commander';
import { CLIENT_IDS, type ClientAction } from '../api/clients.ts';
import { WinnowError } from '../common/errors.ts';

interface ConnectOptions {
  server?: string[];
  file?: string;
  dryRun?: boolean;
  name?: string;
  url?: string;
  mcpd?: string;
  header?: string[];
  extension?: string;
  remove?: string;
}

const appendValue = (value: string, previous: string[] = []): string[] => [...previous, value];

export function registerConnectCommands(program: Command): void {
  const addClientCommand = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<client>', CLIENT_IDS.join(', '))
      .option('--server <name>', 'only this server (repeatable)', appendValue)
      .option('--file <path>', "a file other than the client's usual one")
      .option('--dry-run', 'show the change and write nothing');

  addClientCommand('connect', "send a client's servers through Winnow, or add a remote server to it")
    .addOption(new Option('--url <url>', 'add a remote MCP server').conflicts(['mcpd', 'server']))
    .addOption(new Option('--mcpd <url>', 'add an mcpd daemon').conflicts('server'))
    .addOption(
      new Option('--extension <id>', 'add an entry that replaces an extension of Claude Desktop').conflicts([
        'url',
        'mcpd',
        'server',
        'name',
        'header',
      ]),
    )
    .option('--name <name>', 'the name of the server to add')
    .option(
      '--header <header>',
      'save "Name: value" privately for that server; ${VAR} is read from the environment (repeatable)',
      appendValue,
    )
    .action((client: string, options: ConnectOptions) => runClientAction(client, parseConnectAction(options), options));

  addClientCommand('disconnect', "restore a client's servers")
    .addOption(new Option('--remove <name>', 'remove a remote server that Winnow added').conflicts('server'))
    .action((client: string, options: ConnectOptions) => {
      const { remove: name, server: entries } = options;
      return runClientAction(client, name ? { type: 'remove-remote', name } : { type: 'disconnect', entries }, options);
    });
}

function parseConnectAction({ server, name, url, mcpd, header, extension }: ConnectOptions): ClientAction {
  if (extension !== undefined) return { type: 'add-extension', id: extension };
  const address = url ?? mcpd;
  if (address === undefined && name === undefined && !header) return { type: 'connect', entries: server };
  if (address === undefined || name === undefined) {
    throw new WinnowError(
      'bad-usage',
      'To add a server, give --name with --url or --mcpd. To choose one, use --server.',
    );
  }
  return { type: 'add-remote', server: { name, kind: url === undefined ? 'mcpd' : 'url', url: address } };
}

async function runClientAction(client: string, action: ClientAction, options: ConnectOptions): Promise<void> {
  // Imported lazily, so that other commands do not load the config parsers.
  const { changeFromCommandLine } = await import('../clients/command-line.ts');
  console.log(await changeFromCommandLine(client, action, options));
}
