import { listActivity } from '../../src-core/store/history-calls.ts';
import { HistoryFile } from '../../src-core/store/history-file.ts';

/** Returns the last 1,000 calls logged in the WINNOW_HOME `home`, newest first. */
export async function readLoggedCalls(home: string) {
  const history = new HistoryFile(home, console.error);
  try {
    return await history.withDatabase((database) => listActivity(database, { limit: 1000 }).activities);
  } finally {
    history.close();
  }
}
