// Runs the app's engine hub without Electron. Arguments: the home directory and the engine script.
import { startEngineHub } from '../../../src-core/rpc/hub.ts';

const [home, engineScript] = process.argv.slice(2) as [string, string];
const hub = await startEngineHub({ home, engineScript });
process.stdin.resume().on('end', () => void hub.close());
console.log('listening');
