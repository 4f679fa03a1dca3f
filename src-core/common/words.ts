const WORD_PART_PATTERN = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lo}\p{Lm}\p{M}]+|\p{N}+/gu;

/** Returns lowercase words. Identifiers are split at case changes, digits and punctuation. */
export function splitWords(text: string): string[] {
  return (text.match(WORD_PART_PATTERN) ?? []).map((word) => word.toLowerCase());
}

const FUNCTION_WORDS = `a about above after again against all also am an and any anyone anything are as at be because been before
being below between both but by can could did do does doing done during each either else ever every everything few for
from further get gets give given go goes got had has have having he her here him his how i if in into is it its itself
just let lets may me might more most much must my no nor not now of off on once one ones only onto or other our out over
own per please s same shall she should so some someone something still such t than that the their them then there these
they this those through to too under until up us very via was we went were what whatever when where whether which while
who whom whose why will with within would yet you your many`;

/** Words that describe the request, not the content to search for. */
const REQUEST_WORDS = `find need needs want tell said say says summarise summarize overview brief collect mention mentions
mentioned contain contains exactly happen happens happened`;

const CHINESE_AND_JAPANESE = `的 了 是 在 和 与 及 或 有 个 这 那 这个 那个 这些 哪 哪个 哪些 什么 怎样 怎么 如何 多少 几 吗 呢 吧 给 把 被
对 为 请 我 你 时 中 里 所有 列出 需要 具体 可以 是否 过 要 都 还 の は が を に で と も へ や か です ます する した
ください 何 どの どれ について`;

export const STOP_WORDS = new Set(`${FUNCTION_WORDS} ${REQUEST_WORDS} ${CHINESE_AND_JAPANESE}`.split(/\s+/));

/** Words that usually name the result's structure, not its subject: "how many entries", "the element's id". */
export const GENERIC_WORDS = new Set(
  'log entry entries line record row item result element page total list name title id number value detail long use used logged level'.split(
    ' ',
  ),
);

/** `words` are separated by single spaces. */
export const createWordSet = (words: string): Set<string> => new Set(words.split(' '));
