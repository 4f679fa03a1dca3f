import type { ToolFacts } from '../api/call.ts';
import type { ToolReport } from '../api/engine-service.ts';
import { BRIEF_QUERY_TOOL, QUERY_TOOL } from '../api/tool-definitions.ts';
import { toArray, toObject, parseJson, type JsonObject } from '../common/json.ts';
import { hasCursor } from '../jsonrpc/pagination.ts';
import { editDefinition, formatModelDefinition } from './definitions/definition.ts';
import type { ListingPolicy, ToolListingRules } from './definitions/listing-policy.ts';
import { scanToolList, type RawDefinition } from './definitions/raw-definitions.ts';
import { isAppTool, isPlainWrite, canAddIntent, canModify, canReturnMuch, findMemoryTools } from './tool-kinds.ts';

export interface Tool {
  facts: ToolFacts;
  canModify: boolean;
  gainsIntent: boolean;
  /** Also true while filtering is disabled for the tool, so that enabling it needs no new listing. */
  losesOutputSchema: boolean;
  /** An `intent` among its arguments is Winnow's, not the tool's. */
  stripsIntent: boolean;
  /** The client would accept a view of its result. */
  acceptsViews: boolean;
  /** The definition that a `brief` listing abbreviated. */
  fullDefinition?: string;
}

interface ListEntry {
  tool: Tool;
  isHidden: boolean;
  originalText: string;
  listedText: string;
}

export interface ListPage {
  /** The edited reply, for the client. */
  line: Buffer;
  nextCursor: unknown;
}

/** Holds a server's tool definitions, and edits them in `tools/list` replies. */
export class Catalog {
  /** Every page has been seen since the list last changed. */
  isComplete = false;
  readonly #tools = new Map<string, Tool>();
  readonly #policy: ListingPolicy;
  /** The entries of the latest listing, by name. */
  #entries = new Map<string, ListEntry>();
  #memoryTools = new Set<string>();
  /** Undefined when `winnow_query` is not listed. */
  #queryTool: JsonObject | undefined = QUERY_TOOL;
  #canWrite = false;
  #nextCursor: unknown;

  constructor(policy: ListingPolicy) {
    this.#policy = policy;
  }

  get canWrite(): boolean {
    return this.#canWrite || !this.isComplete;
  }

  hasTool(name: string): boolean {
    return this.#tools.has(name);
  }

  /** A tool that was never listed gets defaults inferred from `name`. */
  getTool(name: string): Tool {
    return this.#tools.get(name) ?? { ...this.#describeTool({ name }, undefined), acceptsViews: true };
  }

  /** Returns the full definition of the tool `name`, to which a client may have added a prefix. */
  findDefinition(name: string): { toolName: string; text: string } | undefined {
    const [toolName] = [...this.#entries.keys()]
      .filter((key) => name === key || (name.endsWith(key) && /[\W_]/.test(name.at(-key.length - 1)!)))
      .sort((a, b) => b.length - a.length);
    if (toolName === undefined || this.#policy.isHidden(toolName)) return undefined;
    const { tool, listedText } = this.#entries.get(toolName)!;
    return { toolName, text: tool.fullDefinition ?? formatModelDefinition(toObject(parseJson(listedText))) };
  }

  /** `rule` is the user's `filter` rule, if any. */
  isFiltered(tool: Tool, rule: boolean | undefined): boolean {
    return tool.acceptsViews && this.#queryTool !== undefined && (rule ?? !this.#memoryTools.has(tool.facts.name));
  }

  /** An empty `cursor` requests the first page, unless the server issued it. */
  isFirstPage(cursor: unknown): boolean {
    return !hasCursor(cursor) || (cursor === '' && this.#nextCursor !== '');
  }

  /** Returns undefined when the reply `line` has no `tools` array. */
  processPage(line: Buffer, isFirstPage: boolean): ListPage | undefined {
    const { tools, nextCursor } = toObject(toObject(parseJson(line.toString()))['result']);
    if (!Array.isArray(tools)) return undefined;
    const definitions = toArray(tools).map(toObject);
    if (isFirstPage) this.#entries = new Map();
    const names = definitions.map(({ name }) => String(name));
    this.#memoryTools = findMemoryTools([...new Set([...this.#entries.keys(), ...names])]);
    // The full definitions come from Winnow's `winnow_query`, so `brief` needs that name.
    const isQueryNameTaken = names.includes(QUERY_TOOL.name) || this.hasTool(QUERY_TOOL.name);
    const getRules = this.#policy.createRuleGetter(!isQueryNameTaken);
    const rawList = scanToolList(line);
    const page = rawList.definitions.map((element, index) =>
      this.#createEntry(element, definitions[index]!, getRules(names[index]!)),
    );
    for (const entry of page) {
      this.#entries.set(entry.tool.facts.name, entry);
      this.#tools.set(entry.tool.facts.name, entry.tool);
    }
    this.#canWrite ||= page.some(({ tool }) => tool.canModify);
    this.isComplete = !hasCursor(nextCursor);
    this.#nextCursor = nextCursor;

    const visibleEntries = page.filter(({ isHidden }) => !isHidden);
    const listedTexts = visibleEntries.map(({ listedText }) => listedText);
    // `winnow_query` goes on the first page, since some clients read no other.
    if (isFirstPage) {
      const isQueryNeeded = ({ tool: { facts, acceptsViews, fullDefinition } }: ListEntry): boolean =>
        fullDefinition !== undefined ||
        (acceptsViews && !this.#isUnfilteredMemoryTool(facts.name, getRules(facts.name).filter));
      const offersQuery = !isQueryNameTaken && (!this.isComplete || visibleEntries.some(isQueryNeeded));
      this.#queryTool = offersQuery ? (this.#policy.isBrief() ? BRIEF_QUERY_TOOL : QUERY_TOOL) : undefined;
      if (this.#queryTool) listedTexts.push(JSON.stringify(this.#queryTool));
    }
    const isChanged =
      listedTexts.length !== page.length || page.some((entry, index) => entry.originalText !== listedTexts[index]);
    return { line: isChanged ? rawList.replaceTools(listedTexts) : line, nextCursor };
  }

  createReport(): ToolReport[] {
    const tools = Array.from(this.#entries, ([name, { tool, isHidden, originalText, listedText }]) => ({
      name,
      filteredByDefault: tool.acceptsViews && !this.#memoryTools.has(name),
      isHidden,
      originalDefinition: formatModelDefinition(toObject(parseJson(originalText))),
      listedDefinition: formatModelDefinition(toObject(parseJson(listedText))),
    }));
    if (!this.#queryTool) return tools;
    const definitions = { originalDefinition: '', listedDefinition: formatModelDefinition(this.#queryTool) };
    return [...tools, { name: QUERY_TOOL.name, filteredByDefault: false, isHidden: false, ...definitions }];
  }

  #isUnfilteredMemoryTool(name: string, filterRule: boolean | undefined): boolean {
    return this.#memoryTools.has(name) && filterRule !== true;
  }

  /** `definition` is the parsed `raw`. */
  #createEntry(raw: RawDefinition, definition: JsonObject, { filter, isHidden, mode }: ToolListingRules): ListEntry {
    const tool = this.#describeTool(definition, filter);
    // A page calls an MCP Apps tool too, and could not repeat a stopped call.
    const toolMode = mode === 'brief' && isAppTool(definition) ? 'compact' : mode;
    const { text, fullText } = editDefinition(raw, definition, { ...tool, mode: toolMode });
    return { tool: { ...tool, fullDefinition: fullText }, isHidden, originalText: raw.text, listedText: text };
  }

  #describeTool(definition: JsonObject, filterRule: boolean | undefined): Tool {
    const name = String(definition['name']);
    const { description } = definition;
    const annotations = toObject(definition['annotations']);
    const inputSchema = toObject(definition['inputSchema']);
    const isApp = isAppTool(definition);
    const isExtensible = !isApp && canAddIntent(inputSchema);
    const isFilterable =
      isExtensible && !isPlainWrite(name, annotations) && !this.#isUnfilteredMemoryTool(name, filterRule);
    return {
      facts: {
        name,
        description: typeof description === 'string' ? description : undefined,
        inputSchema,
        readOnly: annotations['readOnlyHint'] === true,
      },
      canModify: canModify(name, annotations),
      gainsIntent: isFilterable && filterRule !== false && canReturnMuch(name, annotations),
      losesOutputSchema: isFilterable,
      // A model may also pass `intent` to a tool that never gained it. It is kept when the schema accepts any key.
      stripsIntent: isFilterable || (isExtensible && !inputSchema['additionalProperties']),
      // Clients refuse a result that does not fit the `outputSchema` that they were given.
      acceptsViews: isFilterable || (!isApp && definition['outputSchema'] === undefined),
    };
  }
}
