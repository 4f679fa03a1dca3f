import logger from 'electron-log/node';
import { join } from 'node:path';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../src-core/system/home.ts';
import { home } from './paths.ts';

logger.transports.file.resolvePathFn = () => join(ensurePrivateDirectory(join(home, 'logs')), 'app.log');
logger.transports.file.writeOptions = { flag: 'a', mode: PRIVATE_FILE_MODE, encoding: 'utf8' };

/** Must never receive results, arguments or keys. */
export const log = {
  warn: (problem: unknown): void => logger.warn(problem),
  error: (problem: unknown): void => logger.error(problem),
};
