// The units of each dimension. One symbol may be in several: `m` is a minute, a metre, a million or a millicore.
import type { ColumnType } from './codec.ts';

export interface Dimension {
  /** The unit that `factors` convert to, in the plural. */
  baseUnit: string;
  /** By default, `number`. */
  type?: ColumnType;
  /** A key in lower case also matches in any other case, unless it is one letter. */
  factors: Map<string, number>;
  /** Matches a word of a column name that suggests this dimension. */
  namePattern?: RegExp;
}

/** In `symbols`, a final `*` stands for an optional plural ending. */
function createFactors(entries: [factor: number, symbols: string][]): Map<string, number> {
  const expandSymbol = (symbol: string): string[] =>
    symbol.endsWith('*') ? [symbol.slice(0, -1), `${symbol.slice(0, -1)}s`] : [symbol];
  return new Map(
    entries.flatMap(([factor, symbols]) =>
      symbols
        .split(' ')
        .flatMap(expandSymbol)
        .map((symbol) => [symbol, factor] as const),
    ),
  );
}

export const MAGNITUDE: Dimension = {
  baseUnit: 'magnitudes',
  factors: createFactors([
    [1e3, 'k K thousand 千'],
    [1e4, '万'],
    [1e5, 'lakh*'],
    [1e6, 'm M MM mn mil mio mln million*'],
    [1e7, 'crore*'],
    [1e8, '亿 億'],
    [1e9, 'b B bn mrd billion*'],
    [1e12, 'T tn trillion*'],
  ]),
  namePattern:
    /^(?:count|views|followers|subscribers|likes|stars|downloads|users|population|revenue|sales|budget|price|cost|fee|salary|cap|valuation|params|parameters|tokens)$/,
};

const SIZE_PREFIXES = ['k', 'm', 'g', 't', 'p'];

/** A suffix such as `M` is a power of `letterBase`, `MB` of `symbolBase`, and `MiB` of 1,024. */
export const createSizeDimension = (letterBase: number, symbolBase: number): Dimension => ({
  baseUnit: 'bytes',
  type: 'bytes',
  factors: createFactors([
    [1, 'b B byte*'],
    [letterBase, 'k'],
    ...SIZE_PREFIXES.flatMap((prefix, index): [number, string][] => [
      [letterBase ** (index + 1), prefix.toUpperCase()],
      [symbolBase ** (index + 1), `${prefix}b`],
      [1024 ** (index + 1), `${prefix}i ${prefix}ib`],
    ]),
  ]),
  namePattern: /^(?:size|bytes|mem|memory|ram|heap|rss|disk|storage|capacity|used|avail|available|free)$/,
});

export const SIZE = createSizeDimension(1024, 1000);

/** In seconds. Months and years have no fixed length. */
export const MAX_FIXED_DURATION = 7 * 86_400;

export const DURATION: Dimension = {
  baseUnit: 'seconds',
  type: 'seconds',
  factors: createFactors([
    [1e-9, 'ns nano* nanosecond*'],
    [1e-6, 'us μs micro* microsecond*'],
    [1e-3, 'ms msec* millis millisecond* 毫秒'],
    [1, 's sec* second* 秒'],
    [60, 'm min* minute* 分 分钟'],
    [3600, 'h hr* hour* 小时'],
    [86_400, 'd day* 天'],
    [7 * 86_400, 'w wk* week*'],
    [30 * 86_400, 'mo* mon* month*'],
    [365 * 86_400, 'y yr* year*'],
  ]),
  namePattern: /^(?:duration|elapsed|latency|age|time|uptime|runtime|timeout|interval|took|wait|ttl|eta|pace|lap)$/,
};

export const LENGTH: Dimension = {
  baseUnit: 'metres',
  type: 'metres',
  factors: createFactors([
    [1e-9, 'nm'],
    [1e-6, 'μm'],
    [1e-3, 'mm'],
    [1e-2, 'cm'],
    [1, 'm metre* meter*'],
    [1e3, 'km kilometre* kilometer*'],
    [0.0254, 'in inch inches'],
    [0.3048, 'ft foot feet'],
    [0.9144, 'yd* yard*'],
    [1609.344, 'mi mile*'],
  ]),
  namePattern: /^(?:distance|height|width|depth|elevation|altitude|radius|diameter)$/,
};

export const MASS: Dimension = {
  baseUnit: 'kilograms',
  type: 'kilograms',
  factors: createFactors([
    [1e-9, 'μg mcg'],
    [1e-6, 'mg'],
    [1e-3, 'g gram*'],
    [1, 'kg* kilogram*'],
    [1e3, 't tonne*'],
    [0.028349523125, 'oz ounce*'],
    [0.45359237, 'lb*'],
  ]),
};

const VOLUME: Dimension = {
  baseUnit: 'litres',
  type: 'litres',
  factors: createFactors([
    [1e-3, 'ml'],
    [1e-2, 'cl'],
    [0.1, 'dl'],
    [1, 'l L litre* liter*'],
  ]),
};

const SPEED: Dimension = {
  baseUnit: 'km/h',
  factors: createFactors([
    [1, 'km/h kph'],
    [1.609344, 'mph'],
    [3.6, 'm/s'],
  ]),
};

const AREA: Dimension = {
  baseUnit: 'square metres',
  factors: createFactors([
    [1, 'm2 sqm'],
    [1e4, 'ha'],
    [1e6, 'km2'],
    [0.09290304, 'ft2 sqft'],
    [4046.8564224, 'acre*'],
  ]),
};

const CPU: Dimension = {
  baseUnit: 'cores',
  factors: createFactors([
    [1e-9, 'n'],
    [1e-6, 'u'],
    [1e-3, 'm'],
  ]),
  namePattern: /^(?:v?cpus?|cores)$/,
};

const METRIC_PREFIXES = Object.entries({ m: 1e-3, '': 1, k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12 });
const METRIC_DIMENSIONS = ['W', 'Wh', 'Hz', 'V', 'Ah', 'Pa', 'J', 'bps', 'bit/s', 'B/s'].map((symbol): Dimension => ({
  baseUnit: symbol,
  factors: createFactors(METRIC_PREFIXES.map(([prefix, factor]) => [factor, prefix + symbol])),
}));

/** In order of preference, for a column whose symbols and name fit several. */
export const DIMENSIONS = [DURATION, MAGNITUDE, SIZE, LENGTH, MASS, VOLUME, SPEED, AREA, CPU, ...METRIC_DIMENSIONS];

/** Whether values can be of `dimension` without a column name that indicates it. */
export const isSelfEvident = (dimension: Dimension): boolean => dimension !== CPU;

export const findFactor = ({ factors }: Dimension, symbol: string): number | undefined =>
  factors.get(symbol) ?? (symbol.length > 1 ? factors.get(symbol.toLowerCase()) : undefined);
