import { expect, test } from 'vitest';
import type { FormatName, Size } from './inputs.ts';
import { reportSizes } from './sizes-report.ts';

const createMeasurements = (format: FormatName, size: Size, msByRoute: Record<string, number>) =>
  Object.entries(msByRoute).map(([name, ms]) => ({ format, size, name, ms }));

test('compares the time that wrap adds with the time that jmunch adds', () => {
  const { targets } = reportSizes([
    ...createMeasurements('json', '1MB', { direct: 10, wrap: 20, 'jmunch-mcp': 50 }),
    ...createMeasurements('csv', '1MB', { direct: 10, wrap: 40, 'jmunch-mcp': 50 }),
    ...createMeasurements('log', '10MB', { direct: 100, wrap: 110, 'jmunch-mcp': 90 }),
  ]);
  expect(targets.filter(({ metric }) => metric.includes('jmunch'))).toMatchObject([
    { measured: '25 to 75%; over: csv', isMet: false },
    { isMet: false },
  ]);
});

test('holds chat records to three times the direct time', () => {
  const { targets } = reportSizes(createMeasurements('chat', '10MB', { direct: 100, wrap: 350 }));
  expect(targets.filter(({ isMet }) => !isMet)).toMatchObject([{ target: '3x', measured: '3.5x' }]);
});
