import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER, createCommandRunner, createPeopleFixture, QUESTION } from '../clients/commands.ts';
import { createHost, writeTestFile } from '../clients/host.ts';
import { copyBuiltCommand, createTempDirectory } from '../support/paths.ts';
import { writeModelFiles } from './mock-hub.ts';

test(
  'without the native library, the command ranks lexically and the doctor reports the cause',
  { tags: 'slow' },
  async () => {
    const directory = createTempDirectory();
    copyBuiltCommand(directory, ['onnxruntime']);
    const host = createHost(process.platform);
    const embeddedModelName = writeModelFiles(createTempDirectory());
    writeTestFile(join(host.winnowHome, 'config.json'), JSON.stringify({ embeddedModelName }));
    const winnow = createCommandRunner(host, [process.execPath, join(directory, 'winnow.js')]);
    const { path } = createPeopleFixture(host);
    const intent = `${QUESTION} giraffe zebra walrus penguin ostrich lemur otter badger`;
    expect((await winnow('filter', path, '--intent', intent)).stdout).toContain(ANSWER);
    expect((await winnow('doctor')).stdout).toMatch(/ONNX Runtime.* cannot be loaded .*onnxruntime_binding\.node/s);
  },
);
