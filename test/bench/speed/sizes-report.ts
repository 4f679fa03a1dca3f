import { formatTable } from '../eval/table.ts';
import type { FormatName, Size } from './inputs.ts';
import { COMPARED_FORMATS, COMPARED_ROUTES, COMPARED_SIZES, QUERY, type Measurement } from './sizes.ts';
import { checkLimit, checkLimitForEach, formatNumber, type TargetResult, type Report } from './targets.ts';

const FAST_FORMATS: FormatName[] = ['json', 'jsonl', 'log'];

/** Formats a table with one row per format and one column per interface. */
function formatMatrix(
  measurements: Measurement[],
  heading: string,
  getColumn: (measurement: Measurement) => string,
  formatCell: (measurement: Measurement) => string,
) {
  const blank = Object.fromEntries(measurements.map((measurement) => [getColumn(measurement), '–']));
  const rows = [...Map.groupBy(measurements, ({ format }) => format)].map(([format, row]) => ({
    [heading]: format,
    ...blank,
    ...Object.fromEntries(row.map((measurement) => [getColumn(measurement), formatCell(measurement)])),
  }));
  return formatTable(rows);
}

export function reportSizes(measurements: Measurement[]): Report {
  const selectMeasurements = (name: string, size: Size) =>
    measurements.filter((measurement) => measurement.name === name && measurement.size === size);
  const computeRatios = (numerators: Measurement[], denominators: Measurement[]) =>
    numerators.flatMap(({ format, ms }) =>
      denominators
        .filter((other) => other.format === format)
        .map((other): [FormatName, number] => [format, ms / other.ms]),
    );
  const getPeaks = (name: string, size: Size) =>
    selectMeasurements(name, size).flatMap(({ format, peak }): [FormatName, number][] =>
      peak === undefined ? [] : [[format, peak]],
    );

  function checkRouteTargets(name: string): TargetResult[] {
    const first = computeRatios(selectMeasurements(name, '10MB'), selectMeasurements('direct', '10MB'));
    const fast = first.filter(([format]) => FAST_FORMATS.includes(format));
    const csv = first.filter(([format]) => format === 'csv');
    const chat = first.filter(([format]) => format === 'chat');
    const others = first.filter((entry) => ![...fast, ...csv, ...chat].includes(entry));
    const growth = computeRatios(selectMeasurements(name, '100MB'), selectMeasurements(name, '10MB'));
    const yamlPeak = getPeaks(name, '10MB').filter(([format]) => format === 'yaml');
    const otherPeaks = getPeaks(name, '10MB').filter(([format]) => format !== 'yaml');
    return [
      ...checkLimitForEach(`\`${name}\`, 10 MB against direct: 80,000 chat records`, 3, 'x', chat),
      ...checkLimitForEach(`\`${name}\`, 10 MB against direct: JSON and logs`, 5, 'x', fast),
      ...checkLimitForEach(`\`${name}\`, 10 MB against direct: CSV`, 8, 'x', csv),
      ...checkLimitForEach(`\`${name}\`, 10 MB against direct: other formats`, 20, 'x', others),
      ...checkLimitForEach(`\`${name}\`, 100 MB against 10 MB`, 15, 'x', growth),
      ...checkLimitForEach(`\`${name}\`, peak memory against 10 MB: YAML`, 25, 'x', yamlPeak),
      ...checkLimitForEach(`\`${name}\`, peak memory against 10 MB: other formats`, 20, 'x', otherPeaks),
      ...checkLimitForEach(`\`${name}\`, peak memory against 100 MB`, 12, 'x', getPeaks(name, '100MB')),
    ];
  }

  function checkPeerTarget(size: Size): TargetResult[] {
    const percentages = COMPARED_FORMATS.flatMap((format): [FormatName, number][] => {
      const [directMs, wrapMs, peerMs] = COMPARED_ROUTES.map(
        (name) => selectMeasurements(name, size).find((measurement) => measurement.format === format)?.ms,
      );
      if (directMs === undefined || wrapMs === undefined || peerMs === undefined) return [];
      // A peer that adds no time cannot be beaten by a fraction.
      return [[format, peerMs > directMs ? (100 * (wrapMs - directMs)) / (peerMs - directMs) : Infinity]];
    });
    const metric = `The time that \`wrap\` adds to ${size.replace('MB', ' MB')} of JSON, logs and CSV, against jmunch`;
    return checkLimitForEach(metric, 50, '%', percentages);
  }

  function checkFollowUpTarget(metric: string, name: string) {
    const followUpRatios = computeRatios(selectMeasurements(name, '10MB'), selectMeasurements('wrap', '10MB'));
    return checkLimitForEach(
      metric,
      100 / 3,
      '%',
      followUpRatios.map(([format, ratio]) => [format, 100 * ratio]),
    );
  }

  const targets = [
    ...checkRouteTargets('wrap'),
    ...COMPARED_SIZES.flatMap(checkPeerTarget),
    ...checkRouteTargets('bridge'),
    ...checkFollowUpTarget('A new question on a stored 10 MB, against the first', QUERY),
    checkLimit(
      'Inputs on which a reply was not filtered or lacked the answer',
      0,
      '',
      measurements.filter((measurement) => measurement.failure).length,
    ),
  ];

  const formatTime = ({ ms, failure }: Measurement) =>
    failure ? `${formatNumber(ms)} (${failure})` : formatNumber(ms);
  const tables = [...Map.groupBy(measurements, ({ size }) => size)].map(([size, group]) =>
    formatMatrix(group, `${size}, ms`, ({ name }) => name, formatTime),
  );
  const large = measurements.filter(({ peak }) => peak !== undefined);
  const memory = formatMatrix(
    large,
    'Peak memory',
    ({ name, size }) => `${name} ${size}`,
    ({ peak }) => `${formatNumber(peak!)}x`,
  );
  return { targets, details: [...tables, memory].join('\n\n').trim() };
}
