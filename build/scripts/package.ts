import { parseArgs } from 'node:util';
import { packageApp } from './package-app.ts';

const { values } = parseArgs({ options: { dir: { type: 'boolean', default: false } } });
await packageApp({ unpacked: values.dir });
