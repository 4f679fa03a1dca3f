// Installs the clients, then runs their tests. On Linux the tests run in a network namespace with only loopback.
// Arguments go to Vitest.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { projectRoot } from '../support/paths.ts';
import { CLIENT_VERSIONS, clientsDirectory } from './support/versions.ts';

const NAMESPACE_COMMAND = ['unshare', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

function isInstalled([name, version]: [string, string]) {
  const manifestPath = join(clientsDirectory, 'node_modules', name, 'package.json');
  return existsSync(manifestPath) && JSON.parse(readFileSync(manifestPath, 'utf8')).version === version;
}

const packages = Object.entries(CLIENT_VERSIONS);
if (!packages.every(isInstalled)) {
  const options = ['--prefix', clientsDirectory, '--ignore-scripts', '--no-audit', '--no-fund'];
  await execa('npm', ['install', ...options, ...packages.map((entry) => entry.join('@'))], { stdio: 'inherit' });
}

const vitestCommand = ['vitest', 'run', '--project', 'real-clients', ...process.argv.slice(2)];
const [program, ...args] = process.platform === 'linux' ? [...NAMESPACE_COMMAND, ...vitestCommand] : vitestCommand;
const result = await execa(program!, args, { cwd: projectRoot, preferLocal: true, stdio: 'inherit', reject: false });
// Without an exit code the program did not start or was killed, and has printed no cause.
if (result.exitCode === undefined) throw new Error(result.shortMessage);
process.exitCode = result.exitCode;
