import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileSync } from 'atomically';
import { z } from 'zod';
import { ensurePrivateDirectory, PRIVATE_FILE_MODE } from '../system/home.ts';

const FORMAT_VERSION = 1;

const fileRecordSchema = z.object({ changedAt: z.number(), seen: z.array(z.string()), connected: z.array(z.string()) });
const recordsSchema = z.object({ files: z.record(z.string(), fileRecordSchema) });

/** The ids of a file's entries at Winnow's last change. Used only to distinguish new entries from reverted ones. */
export type FileRecord = z.infer<typeof fileRecordSchema>;

const getRecordsPath = (home: string): string => join(home, 'clients.json');

/** Returns the records by config file path, or `{}` when clients.json is missing or invalid. */
export function readRecords(home: string): Record<string, FileRecord> {
  try {
    return recordsSchema.parse(JSON.parse(readFileSync(getRecordsPath(home), 'utf8'))).files;
  } catch {
    return {};
  }
}

export function saveRecord(home: string, file: string, record: FileRecord): void {
  const stored = { version: FORMAT_VERSION, files: { ...readRecords(home), [file]: record } };
  writeFileSync(getRecordsPath(ensurePrivateDirectory(home)), `${JSON.stringify(stored, null, 2)}\n`, {
    mode: PRIVATE_FILE_MODE,
  });
}
