// Builds the command when npm installs or packs this package.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const {
  npm_config_global: isGlobal,
  npm_config_install_links: installLinks,
  _PACOTE_NO_PREPARE_: gitUrl,
} = process.env;

// Otherwise npm reports success, and leaves a link to a clone that it then deletes.
if (gitUrl && isGlobal === 'true' && installLinks !== 'true') {
  console.error('To install Winnow from a git URL, run: npm install --global --install-links URL');
  process.exit(1);
}

// For a global install npm does not fetch the build tools. Fetching them runs this script again.
const command = existsSync('node_modules/vite') ? 'npm run build:core' : 'npm ci --global=false --include=dev';
// Standard output is left to npm, which prints the packed file's name there.
execSync(command, { stdio: ['ignore', process.stderr, process.stderr] });
