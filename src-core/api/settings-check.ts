// Written without a schema library, which would cost every bridge 66 ms and 20 MB at start-up.
import { isJsonObject, type JsonObject } from '../common/json.ts';
import {
  DEFAULT_SETTINGS,
  PROVIDER_NAMES,
  type SettingProblem,
  type Settings,
  DEFINITION_MODES,
  type InheritedRules,
  type ServerRules,
} from './settings.ts';

/** The value of a key that occurs more than once in its object. No validator accepts it. */
export const DUPLICATE_KEY = Symbol('duplicate key');
export const DUPLICATE_KEY_MESSAGE = 'is set twice';

interface Violation {
  path: string[];
  value: unknown;
  message: string;
  isUnknownKey?: true;
}

/** Returns the valid part of `value`, or undefined, and appends what is invalid to `violations`. */
type Validator = (value: unknown, path: string[], violations: Violation[]) => unknown;

function createValidator(expected: string, isValid: (value: unknown) => boolean): Validator {
  return (value, path, violations) => {
    if (isValid(value)) return value;
    violations.push({ path, value, message: value === DUPLICATE_KEY ? DUPLICATE_KEY_MESSAGE : `must be ${expected}` });
    return undefined;
  };
}

const validateBoolean = createValidator('true or false', (value) => typeof value === 'boolean');
const validateString = createValidator('text', (value) => typeof value === 'string' && value.trim() !== '');
const validateStringArray = createValidator(
  'a list of text',
  (value) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
);
const validateObject = createValidator('an object', isJsonObject);
const validateHttpUrl = createValidator(
  'an address that starts with http:// or https://',
  (value) => typeof value === 'string' && /^https?:\/\//i.test(value) && URL.canParse(value),
);

/** No part of an id can be `..`, so its directory is inside the models directory. */
const HUB_ID_PATTERN = /^\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/;
const ABSOLUTE_PATH_PATTERN = /^(?:\/|[a-z]:[\\/]|\\\\)\P{Cc}+$/iu;
const validateModelName = createValidator(
  'a Hugging Face id such as owner/model, or the absolute path of a directory',
  (value) => typeof value === 'string' && (HUB_ID_PATTERN.test(value) || ABSOLUTE_PATH_PATTERN.test(value)),
);

const createEnumValidator = (names: readonly unknown[]): Validator =>
  createValidator(`one of ${names.join(', ')}`, (value) => names.includes(value));

function createIntegerValidator(min: number, max: number): Validator {
  // Not `toLocaleString`, which would cost every bridge 12 ms at start-up.
  const expected = `a whole number from ${min} to ${max}`.replace(/\B(?=(?:\d{3})+\b)/g, ',');
  return createValidator(expected, (value) => Number.isInteger(value) && Number(value) >= min && Number(value) <= max);
}

function createMapValidator(findValidator: (key: string) => Validator | undefined): Validator {
  return (value, path, violations) => {
    if (!validateObject(value, path, violations)) return undefined;
    const entries = Object.entries(value as JsonObject).map(([key, member]) => {
      const memberPath = [...path, key];
      const validateMember = findValidator(key);
      if (!validateMember)
        violations.push({ path: memberPath, value: member, message: 'is not a setting', isUnknownKey: true });
      return [key, member === null ? undefined : validateMember?.(member, memberPath, violations)];
    });
    return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
  };
}

const createObjectValidator = (validators: Record<string, Validator>): Validator =>
  createMapValidator((key) => (Object.hasOwn(validators, key) ? validators[key] : undefined));

const RULE_VALIDATORS = { filter: validateBoolean, narrowQueries: validateBoolean };
const validateToolRules = createObjectValidator({ ...RULE_VALIDATORS, hidden: validateBoolean });
const validateServerRules = createObjectValidator({
  ...RULE_VALIDATORS,
  definitions: createEnumValidator(DEFINITION_MODES),
  maskSecrets: validateBoolean,
  tools: createMapValidator(() => validateToolRules),
});

const validateRoot = createObjectValidator({
  version: createIntegerValidator(1, 1_000_000),
  filteringEnabled: validateBoolean,
  pausedUntil: createIntegerValidator(0, Number.MAX_SAFE_INTEGER),
  tokenThreshold: createIntegerValidator(0, 10_000_000),
  filterCacheSize: createIntegerValidator(0, 1_000_000),
  filterCacheTtl: createIntegerValidator(0, 31_536_000),
  retentionDays: createIntegerValidator(1, 3650),
  retentionMegabytes: createIntegerValidator(1, 1_000_000),
  pricePerMillionTokens: createValidator(
    'a number from 0 to 10,000',
    (value) => typeof value === 'number' && value >= 0 && value <= 10_000,
  ),
  embeddedModel: validateBoolean,
  embeddedModelName: validateModelName,
  llmProvider: createEnumValidator(PROVIDER_NAMES),
  llmConfig: createObjectValidator({
    model: validateString,
    endpoint: validateHttpUrl,
    maxTokensPerFilter: createIntegerValidator(200, 30_000),
    // Clients time out a call after 60 seconds.
    timeoutMs: createIntegerValidator(100, 50_000),
    agreedDestinations: validateStringArray,
  }),
  mcpdUrl: validateHttpUrl,
  servers: createMapValidator(() => validateServerRules),
});

export interface CheckedSettings {
  settings: Settings;
  /** Those with the fallback `pass-all` come first. */
  problems: SettingProblem[];
}

const PASS_ALL_OVERRIDES = { isFailClosed: true, filteringEnabled: false, llmProvider: 'embedded' } as const;
const PASS_RULES: InheritedRules = { filter: false, narrowQueries: false };

/**
 * Never throws. An invalid setting is listed in `problems`, and what it may have been meant to protect is switched
 * off in `settings`. Valid settings outside that scope apply.
 */
export function checkSettings(stored: unknown, findLine?: (path: string[]) => number | undefined): CheckedSettings {
  const violations: Violation[] = [];
  const { version: _version, ...valid } = (validateRoot(stored, [], violations) ?? {}) as Partial<Settings> &
    JsonObject;
  const llmConfig = { ...DEFAULT_SETTINGS.llmConfig, ...valid.llmConfig };
  let settings: Settings = { ...DEFAULT_SETTINGS, ...valid, llmConfig };
  const problems = violations.map((violation): SettingProblem => {
    const { path, message } = violation;
    const fallback = selectFallback(violation);
    settings = applyFallback(settings, fallback, path);
    // The rule may be inside a value whose error has another fallback.
    if (hasMaskingRule(path.at(-1) ?? '', violation.value))
      settings = applyFallback(settings, selectMaskingFallback(path), path);
    return { setting: path.join('.'), message, fallback, line: findLine?.(path) };
  });
  problems.sort((a, b) => Number(b.fallback === 'pass-all') - Number(a.fallback === 'pass-all'));
  return { settings, problems };
}

/** The settings that apply while `config.json` cannot be read or parsed. */
export function createFailClosedSettings(message: string, line?: number): CheckedSettings {
  return {
    settings: { ...DEFAULT_SETTINGS, ...PASS_ALL_OVERRIDES, embeddedModel: false },
    problems: [{ setting: '', message, fallback: 'pass-all', line }],
  };
}

function selectFallback({ path, value, isUnknownKey }: Violation): SettingProblem['fallback'] {
  const [key, server, , tool, rule = ''] = path;
  if (key === undefined || key === 'filteringEnabled' || key === 'pausedUntil') return 'pass-all';
  if (isMaskingKey(path.at(-1)!) && hasMaskingRule(path.at(-1)!, value) && !hasFilterRule('', value))
    return selectMaskingFallback(path);
  if (key === 'servers') {
    if (server === undefined || isRuleKey(server)) return 'pass-all';
    if (tool === undefined || isRuleKey(tool)) return 'pass-server';
    return /^hid/i.test(rule) ? 'hide-tool' : 'pass-tool';
  }
  if (isUnknownKey && hasFilterRule(path.at(-1) ?? '', value)) return 'pass-all';
  // The default endpoint or model could be another destination than the user chose.
  if (key === 'llmConfig' && (isUnknownKey || /^llmConfig(?:\.endpoint|\.model)?$/.test(path.join('.'))))
    return 'no-llm';
  if (/^embed/i.test(key)) return 'no-model';
  if (/^retention/i.test(key)) return 'no-pruning';
  return isUnknownKey ? 'ignore' : 'default';
}

/** True for a rule's key where the name of a server or tool is expected, as after a misplaced brace. */
const isRuleKey = (name: string): boolean => /(?:^|\.)(?:filter|tools)$/i.test(name);

/** True when an unknown key looks like a misspelled or misplaced rule that disables filtering, or contains one. */
function hasFilterRule(key: string, value: unknown): boolean {
  if (/filter|^enabled?$/i.test(key) && value !== true && typeof value !== 'number') return true;
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([memberKey, member]) => hasFilterRule(memberKey, member));
}

/** Also matches the likely misspellings of `maskSecrets`. */
const isMaskingKey = (key: string): boolean => /(?:^|\.)(?:mask(?:ing)?|\w+[_ -]?secrets|mask[_ -]?sec\w*)$/i.test(key);

/** True when an invalid member may be meant to enable masking, or contains such a member. */
function hasMaskingRule(key: string, value: unknown): boolean {
  if (isMaskingKey(key) && value !== false) return true;
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([memberKey, member]) => hasMaskingRule(memberKey, member));
}

function selectMaskingFallback([key, server, ...rest]: string[]): SettingProblem['fallback'] {
  const isServerRule = key === 'servers' && server !== undefined && (rest.length > 0 || !isMaskingKey(server));
  return isServerRule ? 'mask-server' : 'mask-all';
}

function applyFallback(settings: Settings, fallback: SettingProblem['fallback'], path: string[]): Settings {
  const [, server = '', , tool = ''] = path;
  const { servers } = settings;
  switch (fallback) {
    case 'pass-all':
      return { ...settings, ...PASS_ALL_OVERRIDES };
    case 'pass-server':
    case 'pass-tool':
    case 'hide-tool':
      return { ...settings, servers: { ...servers, [server]: applyServerFallback(servers[server], fallback, tool) } };
    case 'mask-server':
      return { ...settings, servers: { ...servers, [server]: { ...servers[server], maskSecrets: true } } };
    case 'mask-all':
      return { ...settings, masksAllServers: true };
    case 'no-llm':
      return { ...settings, llmProvider: 'embedded' };
    case 'no-model':
      return { ...settings, embeddedModel: false };
    case 'no-pruning':
    case 'ignore':
    case 'default':
      return settings;
  }
}

/** Keeps the valid `hidden` rules, since one error must not expose a tool. */
function applyServerFallback(
  rules: ServerRules = {},
  fallback: 'pass-server' | 'pass-tool' | 'hide-tool',
  tool: string,
): ServerRules {
  const { tools = {} } = rules;
  if (fallback === 'pass-server') {
    const hiddenTools = Object.entries(tools).flatMap(([name, { hidden }]) =>
      hidden ? [[name, { hidden }] as const] : [],
    );
    return { ...rules, ...PASS_RULES, tools: Object.fromEntries(hiddenTools), hasInvalidRules: true };
  }
  const toolRules = { ...tools[tool], ...(fallback === 'hide-tool' ? { hidden: true } : PASS_RULES) };
  return { ...rules, tools: { ...tools, [tool]: toolRules }, hasInvalidRules: true };
}

const FALLBACK_DESCRIPTIONS: Record<SettingProblem['fallback'], string> = {
  'pass-all': 'Results pass whole and nothing is stored.',
  'pass-server': "This server's results pass whole.",
  'pass-tool': "This tool's results pass whole.",
  'hide-tool': 'This tool is hidden.',
  'mask-server': "This server's secrets are masked.",
  'mask-all': "Every server's secrets are masked.",
  'no-llm': 'No LLM is used.',
  'no-model': 'The embedded model is off.',
  'no-pruning': 'No original is deleted.',
  ignore: 'It is ignored.',
  default: 'The default applies.',
};

/** Formats the location and the cause of a problem, without a full stop. */
export function formatProblemCause({ setting, message, line }: Omit<SettingProblem, 'fallback'>): string {
  const cause = setting ? `${setting} ${message}` : message;
  if (line !== undefined) return `config.json, line ${line}: ${cause}`;
  return setting ? cause : `config.json ${cause}`;
}

/** Formats a problem as two sentences: its cause, and the fallback that applies until it is fixed. */
export function formatProblem(problem: SettingProblem): string {
  return `${formatProblemCause(problem)}. ${FALLBACK_DESCRIPTIONS[problem.fallback]}`;
}
