import { computeMatchRatio } from '../lines.ts';
import { type TextSample, toEvidence } from '../text-sample.ts';

const EXTENSIONS = new Set(
  'bash c cc cjs cpp cs css cts cxx dart ex exs go gradle graphql groovy h hcl hpp hs java jl js jsonc jsx kt kts less lua m mjs mts php pl proto ps1 py pyi r rb rs scala scss sh sql svelte swift tf toml ts tsx vue zig zsh'.split(
    ' ',
  ),
);
/** Lines that are ignored in detection, because prose may also start with these characters. */
const COMMENT = /^\s*(?:\*(?: |$)|#(?!include|define|if|endif|pragma|\[)|--(?: |$))/;
const CODE_LINE =
  /[;{}([]$|^\s*(?:[)\]}]|\/[/*]|\*\/)|^\s*(?:SELECT|FROM|WHERE|(?:[A-Z]+ )?JOIN|CREATE|ALTER|INSERT|UNION|AND|CAST)\b|^\s*(?:(?:async )?def|class|import|package|use|func|fn|pub|const|let|var|return|raise|export|require|module|#include|#define)\b(?! \w+ \w+ \w+ \w+)|^\s*from \S+ import |^\s*(?:if|elif|else|for|while|try|except|with)\b.*:$|^\s*[\w.$[\]"'-]+(?:: \S+)? +[-+:|]?= \S|^\s*[\w.$]+\(.*[),]$|^\s*(?:end|fi|done)$|^\s*@[\w.]+(?:\(|$)|^\s+["'].*,$|^\s+\w+=\S+,$/;
const GREP_LINE = /^(?:[A-Z]:)?[^\s:(]{1,300}\.\w{1,10}(?::|-\d+-)/;
const FENCED = /^ {0,12}```[^]*?(?:^ {0,12}```|$(?![^]))/gm;
const DOCSTRING = /"""[^]*?"""/g;
const MAX_GREP_LINE_RATIO = 0.7;
const MIN_CODE_LINE_RATIO = 0.4;

export function hasCodeExtension(extension: string): boolean {
  return EXTENSIONS.has(extension);
}

/** Replaces each fenced example by a few lines that are not code. */
export const stripFencedCode = (text: string): string => text.replace(FENCED, 'example\n'.repeat(3));

export const stripDocstrings = (text: string): string => text.replace(DOCSTRING, '');

/** Configuration files and scripts have consecutive lines that start with `#`, which is rare for headings. */
export function hasHashComments(head: string): boolean {
  const unfencedText = stripFencedCode(head);
  const runs = unfencedText.match(/^#(?: .*)?(?:\n#(?: .*)?$)+/gm) ?? [];
  return runs.join('\n').split('\n').length > 2 + 2 * (unfencedText.match(/^#{2,6} \w/gm)?.length ?? 0);
}

export function detectCode({ head }: Pick<TextSample, 'head'>): number {
  if (head.startsWith('#!/')) return 1;
  // The lines of grep output are independent of each other.
  if (computeMatchRatio(head.split('\n', 50), GREP_LINE) > MAX_GREP_LINE_RATIO) return 0;
  const code = stripDocstrings(head);
  // A manual may contain more example code than prose.
  if (/^(?:\.\. [\w-]+::|\w.*\n[=~-]{4,}$)/m.test(code) && !/^(?:\/\*|import |from )/m.test(head)) return 0;
  const lines = stripFencedCode(code)
    .split('\n')
    .map((line) => line.slice(-300).trimEnd())
    .filter((line) => !COMMENT.test(line));
  const ratio = computeMatchRatio(lines, CODE_LINE);
  return ratio > MIN_CODE_LINE_RATIO || hasHashComments(head) ? toEvidence(Math.max(ratio, MIN_CODE_LINE_RATIO)) : 0;
}
