// Runs every client scenario of the official conformance suite against the built `winnow`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test, vi, type TestContext } from 'vitest';
import { createTempDirectory, projectRoot } from '../support/paths.ts';

const CLIENT_CREDENTIALS_REASON = 'An optional extension for services without a user. Winnow signs in a user';
const SKILLS_REASON = 'The client that loads a skill verifies it. Winnow passes its files unchanged';
const DPOP_REASON = 'An optional extension. Winnow sends bearer tokens only';

/** docs/remote-servers.md lists the same scenarios. */
const EXPECTED_FAILURES: Record<string, string> = {
  'auth/client-credentials-basic': CLIENT_CREDENTIALS_REASON,
  'auth/client-credentials-jwt': CLIENT_CREDENTIALS_REASON,
  'auth/wif-jwt-bearer': CLIENT_CREDENTIALS_REASON,
  'auth/enterprise-managed-authorization':
    "An optional extension that needs a session with a company's identity provider",
  'auth/dpop': DPOP_REASON,
  'auth/dpop-nonce': DPOP_REASON,
  'sep-2640-client-verify-digest': SKILLS_REASON,
  'sep-2640-client-verify-size': SKILLS_REASON,
  'sep-2640-client-verify-frontmatter': SKILLS_REASON,
};
/** The suite measures this scenario's reconnection delay, so it runs alone. */
const TIMED_SCENARIO = 'sse-retry';
const SCENARIO_TIMEOUT_MS = 120_000;
const SUITE_BIN = join(projectRoot, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');

vi.setConfig({ maxConcurrency: 3 });

const runSuite = (args: string[]) =>
  execa(process.execPath, [SUITE_BIN, ...args], {
    cwd: import.meta.dirname,
    env: {
      NODE_OPTIONS: `--import=${new URL('loopback-only.ts', import.meta.url).href}`,
      NODE_COMPILE_CACHE: join(process.env.WINNOW_TEST_ROOT!, 'compile-cache'),
      WINNOW_HOME: createTempDirectory(),
      ...Object.fromEntries(
        ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'].map((name) => [name, undefined]),
      ),
    },
    all: true,
    reject: false,
  });

/** The suite exits with code 1 for a failed check, a warning, a timeout or an unexpected error of the client. */
async function runScenario(scenario: string, { onTestFailed }: TestContext) {
  const outputDirectory = createTempDirectory();
  const options = ['--scenario', scenario, '--timeout', String(SCENARIO_TIMEOUT_MS), '--output-dir', outputDirectory];
  const { exitCode, all: output } = await runSuite(['client', '--command', 'node driver.ts', ...options]);
  onTestFailed(() => console.error(output));
  const checksPath = readdirSync(outputDirectory, { recursive: true, encoding: 'utf8' }).find((path) =>
    path.endsWith('checks.json'),
  );
  if (!checksPath) throw new Error(`The suite wrote no checks.json for ${scenario}.`);
  const checks: any[] = JSON.parse(readFileSync(join(outputDirectory, checksPath), 'utf8'));
  return { exitCode, statuses: checks.map(({ status }) => status) };
}

/** A scenario whose checks were all skipped also exits with code 0. */
const PASSED = { exitCode: 0, statuses: expect.arrayContaining(['SUCCESS']) };

const { stdout: scenarioList } = await runSuite(['list', '--client']);
const scenarios = [...scenarioList.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name!);

test('each expected failure is a scenario of the suite, and is documented', () => {
  const documentation = readFileSync(join(projectRoot, 'docs/remote-servers.md'), 'utf8');
  expect(scenarios).toEqual(expect.arrayContaining([TIMED_SCENARIO, ...Object.keys(EXPECTED_FAILURES)]));
  expect(
    scenarios.filter((scenario) => scenario in EXPECTED_FAILURES && !documentation.includes(`\`${scenario}\``)),
  ).toEqual([]);
});

test(`${TIMED_SCENARIO} passes`, async (context) => {
  expect(await runScenario(TIMED_SCENARIO, context)).toEqual(PASSED);
});

describe.concurrent('scenarios', () => {
  const otherScenarios = scenarios.filter(
    (scenario) => scenario !== TIMED_SCENARIO && !(scenario in EXPECTED_FAILURES),
  );
  test.for(otherScenarios)('%s passes', async (scenario, context) => {
    expect(await runScenario(scenario, context)).toEqual(PASSED);
  });

  test.for(Object.entries(EXPECTED_FAILURES))('%s fails: %s', async ([scenario], context) => {
    expect((await runScenario(scenario, context)).statuses).toContain('FAILURE');
  });
});
