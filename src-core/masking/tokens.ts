// Finds tokens that have a provider's format. One scan for their prefixes selects the text that each rule reads.
import { rules as secretlintRules } from '@secretlint/secretlint-rule-preset-recommend';
import { matchAtOffsets } from './candidates.ts';
import { createEndFinder, isCursorValue, type Detector, type Finding } from './finding.ts';

type Range = readonly [start: number, end: number];

interface TokenRule {
  kind: string;
  prefixes: string[];
  findRanges: (content: string) => Range[];
}

/** The part of secretlint's rule interface that these rules use. Its runner is asynchronous, and applies directive comments in the text. */
interface SecretlintRule {
  meta: { id: string };
  create(
    context: { createTranslator: () => () => void; report: (report: { range: Range }) => void },
    options: object,
  ): { file(source: { content: string; filePath: string }): void };
}

/** The kind and the prefixes for each rule of the preset, by the end of its id. */
export const SECRETLINT_RULES: Record<string, [kind: string, prefixes: string[]]> = {
  '1password': ['1Password token', ['ops_ey']],
  anthropic: ['Anthropic key', ['sk-ant-']],
  aws: ['AWS key', ['AKIA', 'ASIA']],
  cloudflare: ['Cloudflare token', ['cfk_', 'cfut_', 'cfat_']],
  databricks: ['Databricks token', ['dapi']],
  docker: ['Docker token', ['dckr_pat_']],
  figma: ['Figma token', ['figd_']],
  github: ['GitHub token', ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'github_pat_']],
  gitlab: ['GitLab token', ['glpat-']],
  grafana: ['Grafana token', ['glc_', 'glsa_']],
  groq: ['Groq key', ['gsk_']],
  'hashicorp-vault': ['Vault token', ['hvs.', 'hvb.', 'hvr.']],
  huggingface: ['Hugging Face token', ['hf_']],
  linear: ['Linear key', ['lin_api_']],
  notion: ['Notion token', ['ntn_']],
  npm: ['npm token', ['npm_']],
  openai: ['OpenAI key', ['sk-']],
  sendgrid: ['SendGrid key', ['SG.']],
  shopify: ['Shopify token', ['shppa_', 'shpca_', 'shpat_', 'shpss_']],
  slack: ['Slack token', ['xoxb-', 'xoxp-', 'xoxa-', 'xoxo-', 'xoxr-', 'xapp-', 'https://hooks.slack']],
  stripe: ['Stripe key', ['sk_live_', 'sk_test_', 'rk_live_', 'rk_test_']],
  tailscale: ['Tailscale key', ['tskey-']],
  vercel: ['Vercel token', ['vcp_', 'vci_', 'vca_', 'vcr_', 'vck_']],
};

const JWT_KIND = 'JWT';

/** Formats that the preset lacks: the kind, the prefix, and the rest. An unbounded `{n,}` overflows V8's stack. */
const ADDITIONAL_FORMATS: [kind: string, prefixes: string[], suffix: RegExp][] = [
  [JWT_KIND, ['eyJ'], /[\w-]{10,16384}\.ey[\w-]{10,16384}\.[\w-]{16,16384}/],
  ['Google key', ['AIza'], /[\w-]{35}(?![\w-])/],
  ['Google token', ['GOCSPX-', 'ya29.'], /[\w.-]{27,16384}[\w-]/],
  ['Anthropic key', ['sk-ant-'], /[a-z]{3,5}\d\d-[\w-]{80,16384}/],
  ['OpenAI key', ['sk-'], /(?:proj|svcacct|admin)-[\w-]{40,16384}/],
  ['API key', ['sk-'], /(?:or-v1-)?[A-Za-z\d]{32,16384}/],
  ['GitLab token', ['glpat-', 'glrt-', 'gldt-', 'glptt-'], /[\w-]{20,16384}(?:\.\w\w\.\w{9})?/],
  ['SendGrid key', ['SG.'], /[\w-]{22}\.[\w-]{43}/],
  ['Stripe key', ['whsec_'], /[A-Za-z\d+/]{32,16384}/],
  ['PyPI token', ['pypi-AgE'], /[\w-]{50,16384}/],
  ['Atlassian token', ['ATATT3'], /[\w=-]{100,16384}/],
  ['DigitalOcean token', ['doo_v1_', 'dop_v1_', 'dor_v1_'], /[a-f\d]{64}/],
  ['private key', ['AGE-SECRET-KEY-1'], /[A-Z\d]{58}/],
];

const joinAlternatives = (texts: string[]): string => texts.map((text) => RegExp.escape(text)).join('|');

function createSecretlintRule(name: string, kind: string, prefixes: string[]): TokenRule {
  const id = `@secretlint/secretlint-rule-${name}`;
  const creator = (secretlintRules as unknown as SecretlintRule[]).find(({ meta }) => meta.id === id);
  if (!creator) throw new Error(`The secretlint preset has no rule ${id}.`);
  const ranges: Range[] = [];
  const rule = creator.create(
    { createTranslator: () => () => undefined, report: ({ range }) => void ranges.push(range) },
    { enableIDScanRule: true },
  );
  return {
    kind,
    prefixes,
    findRanges(content) {
      rule.file({ content, filePath: 'result' });
      return ranges.splice(0);
    },
  };
}

function createPatternRule(kind: string, prefixes: string[], suffix: RegExp): TokenRule {
  const pattern = new RegExp(String.raw`(?<![\w-])(?:${joinAlternatives(prefixes)})${suffix.source}`, 'g');
  return {
    kind,
    prefixes,
    findRanges: (content) =>
      Array.from(content.matchAll(pattern), ({ 0: match, index }) => [index, index + match.length]),
  };
}

const RULES = [
  ...Object.entries(SECRETLINT_RULES).map(([name, [kind, prefixes]]) => createSecretlintRule(name, kind, prefixes)),
  ...ADDITIONAL_FORMATS.map((format) => createPatternRule(...format)),
];
const PREFIXES = RULES.flatMap(({ prefixes }) => prefixes);
const PREFIX_PATTERN = new RegExp(joinAlternatives(PREFIXES), 'y');
const TOKEN_TERMINATOR = /[^\w.+/=:-]/g;
const MIN_TOKEN_LENGTH = 20;
/** A token does not start inside a word, but may follow a percent escape or an ANSI colour code. */
const TOKEN_START_PATTERN = /(?<![A-Za-z\d])|(?<=%[\dA-Fa-f]{2}|\[[\d;]{0,16}m)/y;
/** A prefix that follows this much standard base64 is part of binary data, such as an image. */
const INSIDE_BASE64_PATTERN = /(?<=[A-Za-z\d+/]{200})/y;

function isMatchAt(pattern: RegExp, text: string, index: number): boolean {
  pattern.lastIndex = index;
  return pattern.test(text);
}

export const TOKEN_DETECTOR: Detector = { keywords: PREFIXES, findSecrets: findTokens };

function findTokens(text: string, offsets: number[]): Finding[] {
  const findings: Finding[] = [];
  const findEnd = createEndFinder(text, TOKEN_TERMINATOR);
  /** A rule reads a run of token characters once, however many prefixes the run has. */
  const scannedEnds = new Map<TokenRule, number>();
  for (const { index } of matchAtOffsets(text, PREFIX_PATTERN, offsets)) {
    if (!isMatchAt(TOKEN_START_PATTERN, text, index)) continue;
    const runEnd = findEnd(index);
    if (runEnd - index < MIN_TOKEN_LENGTH || isMatchAt(INSIDE_BASE64_PATTERN, text, index)) continue;
    for (const rule of RULES) {
      if (!rule.prefixes.some((prefix) => text.startsWith(prefix, index)) || scannedEnds.get(rule) === runEnd) continue;
      scannedEnds.set(rule, runEnd);
      for (const [start, end] of rule.findRanges(text.slice(index, runEnd)))
        if (rule.kind !== JWT_KIND || !isCursorValue(text, index + start))
          findings.push({ kind: rule.kind, start: index + start, end: index + end });
    }
  }
  return findings;
}
