// Reports a sum or an average over amounts whose currency is in another column and differs between rows.
import { splitWords } from '../../common/words.ts';
import type { BoundStatement, ColumnBinding } from './bound-statement.ts';
import { findClosingIndex, formatIdentifier } from './statement.ts';
import type { Column, Table } from './table.ts';

const SUM_PATTERN = /^(?:sum|total|avg|median)$/i;
const CURRENCY_NAME_PATTERN = /(?:currency(?:[_ ]?(?:iso)?_?code)?|ccy)$/i;
const AMOUNT_WORD_PATTERN =
  /^(?:amount|amt|price|cost|total|subtotal|value|revenue|sales|balance|fees?|tax|salary|budget|spend|paid|due|net|gross|profit|income|debit|credit)$/;
/** An amount such as `total_usd` is converted already, and `total_count` is no amount. */
const OTHER_UNIT_PATTERN = /^(?:usd|eur|gbp|base|converted|count|quantity|qty|items|units|rate|percent|weight)$/;
const MAX_LISTED_CURRENCY_COUNT = 6;

export function describeMixedCurrencies({ tokens, columns }: BoundStatement): string[] {
  const namedColumns = new Set([...columns.values()].flat().map(({ column }) => column));
  const summedBindings = tokens.flatMap(({ role, value }, index) =>
    role === 'function' && SUM_PATTERN.test(value)
      ? tokens.slice(index, findClosingIndex(tokens, index + 1)).flatMap((token) => columns.get(token) ?? [])
      : [],
  );
  return summedBindings.flatMap((binding) => describeCurrencyColumn(binding, namedColumns));
}

/** A statement that has the currency among its `namedColumns` filters, groups or converts by it, and gets no note. */
export function describeCurrencyColumn({ table, column }: ColumnBinding, namedColumns?: Set<Column>): string[] {
  const currencyColumn = findCurrencyColumn(table, column);
  if (!currencyColumn || namedColumns?.has(currencyColumn)) return [];
  const { values } = currencyColumn.getTyped('text');
  const currencies = [...new Set(values.flatMap((value) => (value ? [String(value).toUpperCase()] : [])))];
  if (currencies.length < 2) return [];
  const name = formatIdentifier(currencyColumn.name);
  const examples = currencies.slice(0, MAX_LISTED_CURRENCY_COUNT).join(', ');
  return [
    `${name} has several values (${examples}), and ${formatIdentifier(column.name)} is not converted. Group or filter by ${name}.`,
  ];
}

/** Prefers the currency in the amount's own object, such as `price.currency` for `price.amount`. */
function findCurrencyColumn(table: Table, amount: Column): Column | undefined {
  const words = splitWords(amount.name);
  if (!words.some((word) => AMOUNT_WORD_PATTERN.test(word)) || words.some((word) => OTHER_UNIT_PATTERN.test(word)))
    return undefined;
  const getParentPath = ({ name }: Column): string => name.slice(0, name.lastIndexOf('.') + 1);
  return table.columns
    .filter(
      (each) => each.isScalar && CURRENCY_NAME_PATTERN.test(each.name) && amount.name.startsWith(getParentPath(each)),
    )
    .sort((a, b) => getParentPath(b).length - getParentPath(a).length)[0];
}
