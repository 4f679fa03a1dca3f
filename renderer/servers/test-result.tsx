import type { ReactNode } from 'react';
import type { EntryTest } from '../../src-core/api/clients.ts';
import { formatCount, formatDuration } from '../format.ts';
import { Notice } from '../ui/notice.tsx';

export function TestResult({ test }: { test: EntryTest }): ReactNode {
  if (!test.ok) {
    return (
      <Notice tone={test.skipped ? 'neutral' : 'danger'}>
        <strong>{test.problem}</strong> {test.fix}
        {test.output && <pre className="server-output">{test.output}</pre>}
      </Notice>
    );
  }
  return (
    <Notice tone={test.throughWinnow ? 'success' : 'neutral'}>
      <strong>
        Listed {formatCount(test.tools.length, 'tool')} {test.throughWinnow ? 'through Winnow' : 'without Winnow'}
      </strong>
      , in {formatDuration(test.elapsedMs)}.
      <p className="server-output muted small">{test.tools.map(({ name }) => name).join(', ')}</p>
    </Notice>
  );
}
