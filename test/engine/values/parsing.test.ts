import { describe, expect, it } from 'vitest';
import { forceCodec } from '../../../src-core/engine/values/column-types.ts';
import { parseQuantity } from '../../../src-core/engine/values/quantities.ts';

const convertDate = (text: string) => forceCodec([text], { columnName: 'date' }, 'date').parseCell(text);

describe('dates', () => {
  it.each([
    '2024-03-05',
    '2024/3/5',
    '20240305',
    '3/5/2024',
    '05.03.24',
    '5. 3. 2024',
    '2024. 3. 5.',
    '2024年3月5日',
    '2024년 3월 5일',
    '２０２４-０３-０５',
    '5 Mar 2024',
    '05-Mar-24',
    'March 5th, 2024',
    'Tuesday, March 5, 2024',
    '5. März 2024',
    '5 mars 2024',
    '5 de marzo de 2024',
    '5 марта 2024',
  ])('parses %s', (text) => {
    expect(convertDate(text)).toBe('2024-03-05');
  });

  it.each([
    '2024-03-05T14:30:00Z',
    '2024-03-05 15:30:00+01',
    '2024-03-05T09:00:00-05:30',
    '20240305T143000Z',
    '3/5/2024 2:30\u202fPM',
    'March 5, 2024 at 2:30 p.m.',
    'Tue, 05 Mar 2024 14:30:00 GMT',
    'Tue Mar  5 14:30:00 UTC 2024',
    'Tue Mar 5 15:30:00 2024 +0100',
    'Tue Mar 05 14:30:00 +0000 2024',
    'Tue Mar 05 2024 15:30:00 GMT+0100 (Central European Standard Time)',
    '05/Mar/2024:14:30:00 +0000',
  ])('parses %s', (text) => {
    expect(convertDate(text)).toBe('2024-03-05T14:30:00Z');
  });

  it.each(['1709649000', '1709649000000', '1709649000.0'])('parses the number %s', (text) => {
    expect(Date.parse(String(convertDate(text)))).toBe(1_709_649_000_000);
  });

  it.each(['20241305', '20240300', '2023-02-29', '2024-03-05 25:00', '12 apples 2024'])(
    'returns undefined for %s',
    (text) => {
      expect(convertDate(text)).toBeUndefined();
    },
  );
});

describe('numbers', () => {
  it.each([
    '1234.5',
    '1,234.50',
    '1 234.5',
    "CHF 1'234.50",
    'US$1,234.5',
    '₹1,234.5',
    '1234.5 kg',
    '１２３４．５',
    '1.2345E+03',
  ])('parses %s', (text) => expect(parseQuantity(text)?.amount).toBe(1234.5));

  it.each(['1234,5', '1.234,50 €', 'R$ 1.234,50', '1\u00a0234,5 zł'])('parses %s with a decimal comma', (text) => {
    expect(parseQuantity(text, true)?.amount).toBe(1234.5);
  });

  it.each(['-7', '−7', '(7)', '($7.00)', '$(7)', '-$7', '$-7', '7-'])('parses %s as negative', (text) => {
    expect(parseQuantity(text)?.amount).toBe(-7);
  });

  it.each(['n/a', '#DIV/0!', 'ORD1000', '1.2.3', '10-20', ''])('returns undefined for %j', (text) => {
    expect(parseQuantity(text)).toBeUndefined();
  });
});
