import { useState, type ReactNode } from 'react';
import type { ClientView, ServerView } from '../../src-core/api/ipc-contract.ts';
import type { ServerRules } from '../../src-core/api/settings.ts';
import { useIpcMutation } from '../api.ts';
import { formatCount, formatDateTime } from '../format.ts';
import { useSaveSettings, useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Switch } from '../ui/form.tsx';
import { Badge, ErrorNotice, Notice, type Tone } from '../ui/notice.tsx';
import { ListRow } from '../ui/page.tsx';
import { DefinitionRows, formatDefinitionCost, formatLastCall, listVisibleTools } from './definition-rows.tsx';
import { EntryRow } from './entry-row.tsx';
import { TestResult } from './test-result.tsx';
import { ToolTable } from './tool-table.tsx';

const STATES: Record<ServerView['state'] | 'unconnected' | 'unwrappable', [string, Tone]> = {
  running: ['Running', 'success'],
  starting: ['Starting', 'neutral'],
  'sign-in-needed': ['Sign-in needed', 'warning'],
  failed: ['Failed', 'danger'],
  idle: ['Not running', 'neutral'],
  unconnected: ['Not connected', 'neutral'],
  unwrappable: ['Cannot be connected', 'neutral'],
};

/** Returns undefined without a rule and a tool list, since the default depends on the tools: a memory server passes whole. */
function isServerFiltered({ tools }: ServerView, rules: ServerRules): boolean | undefined {
  if (tools.length === 0) return rules.filter;
  return tools.some(({ name, filteredByDefault }) => rules.tools?.[name]?.filter ?? rules.filter ?? filteredByDefault);
}

/** Tool rules override the server rule, so the patch clears them when they would keep the switch from changing. */
function createServerSwitchPatch(server: ServerView, rules: ServerRules, isOn: boolean): object {
  const filter = isOn && isServerFiltered(server, {}) ? null : isOn;
  const isEffective = isServerFiltered(server, { ...rules, filter: filter ?? undefined }) === isOn;
  const conflictingRules = Object.entries(rules.tools ?? {}).filter(
    ([, rule]) => !isEffective && rule.filter === !isOn,
  );
  const tools = Object.fromEntries(conflictingRules.map(([tool]) => [tool, { filter: null }]));
  return conflictingRules.length > 0 ? { filter, tools } : { filter };
}

export function ServerCard({ server, clients }: { server: ServerView; clients: ClientView[] }): ReactNode {
  const { name, entries, tools, lastError, lastSeen } = server;
  const { settings } = useStatus();
  const saveSettings = useSaveSettings();
  const test = useIpcMutation('testEntry', { inlineError: true });
  const [open, setOpen] = useState(false);

  const rules: ServerRules = settings.servers[name] ?? {};
  const saveRules = (patch: object): void => saveSettings({ servers: { [name]: patch } });
  const connected = entries.find(({ state }) => state === 'connected');
  const testable = connected ?? entries.find(({ state }) => state !== 'unwrappable');
  const isUnconnected = entries.length > 0 && !connected && server.state !== 'running';
  const [stateLabel, tone] = STATES[isUnconnected ? (testable ? 'unconnected' : 'unwrappable') : server.state];
  const costlyToolCount = tools.filter(({ usage }) => usage?.costsMoreThanItSaves).length;
  const isFiltered = isServerFiltered(server, rules);
  const isMasked = settings.masksAllServers ?? rules.maskSecrets ?? false;
  const isTestOutdated = test.data?.ok && lastError && lastError.time > test.submittedAt;
  const testResult = isTestOutdated ? undefined : test.data;
  const clientNames = clients
    .filter(({ id }) => entries.some(({ client }) => client === id))
    .map((client) => client.name);
  const visibleCount = listVisibleTools(server, rules).length;
  const lastCalled = Math.max(0, ...tools.map((tool) => tool.lastCalled ?? 0));
  const descriptionParts = [
    clientNames.join(', ') || (lastSeen && `In no client's file. Last seen ${formatDateTime(lastSeen)}`),
    tools.length > 0 && (visibleCount < tools.length ? `${visibleCount} of ` : '') + formatCount(tools.length, 'tool'),
    !isUnconnected && formatDefinitionCost(server, rules),
    lastCalled > 0 && `last used ${formatLastCall(lastCalled)}`,
    !isUnconnected && isMasked && 'masks secrets',
    !isUnconnected && isFiltered === false && 'passes whole',
    !isUnconnected &&
      isFiltered === undefined &&
      server.state !== 'failed' &&
      'filtering is decided once it lists its tools',
    server.state === 'failed' && !isUnconnected && !open && lastError?.message,
  ];

  const badges = (
    <>
      <Badge tone={tone}>{stateLabel}</Badge>
      {costlyToolCount > 0 && <Badge tone="warning">{formatCount(costlyToolCount, 'costly tool')}</Badge>}
    </>
  );
  const controls = (
    <>
      {testable && (
        <Button
          aria-label={`Test ${name}`}
          busy={test.isPending}
          onClick={() => {
            setOpen(true);
            test.mutate({ client: testable.client, entry: testable.id });
          }}
        >
          Test
        </Button>
      )}
      <span className="row muted small">
        <span aria-hidden>Filter</span>
        <Switch
          label={`Filter ${name}`}
          checked={!isUnconnected && isFiltered}
          disabled={isUnconnected}
          onChange={(isOn) => saveRules(createServerSwitchPatch(server, rules, isOn))}
        />
      </span>
    </>
  );

  return (
    <Disclosure
      title={name}
      badges={badges}
      description={<div className="truncate">{descriptionParts.filter(Boolean).join(' · ')}</div>}
      controls={controls}
      open={open}
      onToggle={() => setOpen(!open)}
    >
      {(test.data ?? test.error ?? lastError) && (
        <div className="padded stack">
          <ErrorNotice error={test.error} />
          {testResult && <TestResult test={testResult} />}
          {lastError && !testResult && (
            <Notice tone="danger">
              <strong>Last error, {formatDateTime(lastError.time)}</strong>
              <pre className="server-output">{lastError.message}</pre>
            </Notice>
          )}
        </div>
      )}
      {entries.map((entry) => {
        const client = clients.find(({ id }) => id === entry.client);
        return client && <EntryRow key={`${client.id} ${entry.id}`} client={client} entry={entry} />;
      })}
      {!isUnconnected && (
        <ListRow
          title="Let the LLM narrow queries"
          description={
            settings.llmProvider === 'embedded'
              ? 'Takes effect once you choose an LLM on the Provider screen.'
              : 'It may add a search term or a date range to read-only calls. What that leaves out cannot be read later.'
          }
        >
          <Switch
            label={`Narrow queries to ${name}`}
            checked={rules.narrowQueries ?? false}
            onChange={(isOn) => saveRules({ narrowQueries: isOn || null })}
          />
        </ListRow>
      )}
      {!isUnconnected && (
        <ListRow
          title="Mask secrets"
          description="Replaces keys, tokens and passwords before Claude sees them or Winnow stores them. It can miss some."
        >
          <Switch
            label={`Mask secrets from ${name}`}
            checked={isMasked}
            onChange={(isOn) => saveRules({ maskSecrets: isOn || null })}
          />
        </ListRow>
      )}
      {!isUnconnected && <DefinitionRows server={server} rules={rules} onSave={saveRules} />}
      {tools.length > 0 && <ToolTable server={server} />}
    </Disclosure>
  );
}
