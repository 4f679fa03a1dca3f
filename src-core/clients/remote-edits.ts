// Turns a URL entry into a command entry and back. Keys are renamed in place and values keep their source text, so the
// two edits are exact inverses, and disconnecting depends on no backup or record.
import type { JsonObject } from '../common/json.ts';
import type { ClientDescription } from './catalog.ts';
import { removeMember, type ConfigDocument, type Edit, type Member } from './config/format.ts';
import type { Entry } from './entries.ts';
import { formatStringArray, getSourceText, insertSibling, quoteString } from './entry-edits.ts';
import {
  BEARER_KEY,
  ENV_HEADERS_KEY,
  URL_VARIABLE,
  formatRemoteArguments,
  getHeadersKey,
  toObject,
  type RemoteSettings,
} from './remote-entry.ts';

/** Prefixes the keys that a client would reject or misread in a command entry. Clients ignore unknown keys. */
const SAVED_KEY_PREFIX = 'winnow_';
/** The client applied these to its own requests, so the relay needs them too. */
const NETWORK_VARIABLES = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY']
  .flatMap((name) => [name, name.toLowerCase()])
  .concat('NODE_EXTRA_CA_CERTS');

/** The text edits, and the settings that they must produce. */
interface Rewrite {
  edits: Edit[];
  settings: JsonObject;
}

function getMember(document: ConfigDocument, path: string[]): Member {
  const member = document.findMember(path);
  if (!member) throw new Error(`No member at ${path.join('.')}`);
  return member;
}

/** Renames the last key of `path`, and keeps its quotes. */
function renameKey(document: ConfigDocument, path: string[], name: string): Edit[] {
  return document.findKeySpans(path).map((span) => {
    const quote = /^["']/.exec(getSourceText(document, span))?.[0] ?? (/^[\w-]+$/.test(name) ? '' : '"');
    return { ...span, text: `${quote}${name}${quote}` };
  });
}

/** Replaces the value of a single-line string, and keeps its quotes. */
function replaceWord(document: ConfigDocument, path: string[], word: string): Edit {
  const { start, end } = getMember(document, path).value;
  return { start: start + 1, end: end - 1, text: word };
}

/** Removes members of one object, which must keep at least one other member. */
function removeKeys(document: ConfigDocument, path: string[], keys: string[]): Edit[] {
  const members = keys.flatMap((key) => document.findMember([...path, key]) ?? []);
  const tableEdits = keys.flatMap((key) =>
    document.findMember([...path, key]) ? [] : document.removeEntry([...path, key]),
  );
  // A member that becomes the first has no preceding comma left to remove.
  let leadingEnd: number | undefined;
  const memberEdits = members
    .toSorted((a, b) => a.key.start - b.key.start)
    .flatMap((member) => {
      if (member.previousEnd !== leadingEnd) return removeMember(document.text, member);
      leadingEnd = member.value.end;
      return removeMember(document.text, { ...member, previousEnd: undefined });
    });
  return [...memberEdits, ...tableEdits];
}

export function wrapRemoteEntry(
  document: ConfigDocument,
  client: ClientDescription,
  { name, path, settings: original }: Entry,
  remote: RemoteSettings,
  launcher: string,
): Rewrite {
  const { url, urlKey, type, headers, envHeaders, bearerVariable } = remote;
  const headersKey = getHeadersKey(client);
  const urlMember = getMember(document, [...path, urlKey]);
  const urlSource = getSourceText(document, urlMember.value);
  const headerValues = toObject(original[headersKey]);
  const args = formatRemoteArguments(name, remote);
  const env = Object.fromEntries(headers.map(([header, variable]) => [variable, headerValues[header]]));
  const settings: JsonObject = { ...original, command: launcher, args, env: { ...env, [URL_VARIABLE]: url } };
  delete settings[urlKey];
  const edits = [
    ...renameKey(document, [...path, urlKey], 'command'),
    { ...urlMember.value, text: quoteString(launcher) },
    insertSibling(document, urlMember, 'args', formatStringArray(args)),
  ];

  if (type !== undefined) {
    settings['type'] = 'stdio';
    edits.push(replaceWord(document, [...path, 'type'], 'stdio'));
  }
  if (client.forwardedVariablesKey) {
    const secretVariables = [bearerVariable ?? [], envHeaders.map(([, variable]) => variable)].flat();
    const variables = [...new Set([...secretVariables, ...NETWORK_VARIABLES])];
    settings[client.forwardedVariablesKey] = variables;
    edits.push(insertSibling(document, urlMember, client.forwardedVariablesKey, formatStringArray(variables)));
  }
  const [firstHeader] = headers;
  if (firstHeader) {
    delete settings[headersKey];
    edits.push(
      ...renameKey(document, [...path, headersKey], 'env'),
      ...headers.flatMap(([header, variable]) => renameKey(document, [...path, headersKey, header], variable)),
      insertSibling(
        document,
        getMember(document, [...path, headersKey, firstHeader[0]]),
        URL_VARIABLE,
        urlSource,
        'env',
      ),
    );
  } else {
    edits.push(insertSibling(document, urlMember, 'env', document.formatObject([[URL_VARIABLE, urlSource]])));
  }
  const savedKeys = ['env', BEARER_KEY, ENV_HEADERS_KEY, firstHeader ? [] : (client.headersKey ?? [])].flat();
  for (const key of savedKeys.filter((candidate) => candidate in original)) {
    settings[SAVED_KEY_PREFIX + key] = original[key];
    if (key !== 'env') delete settings[key];
    edits.push(...renameKey(document, [...path, key], SAVED_KEY_PREFIX + key));
  }
  return { edits, settings };
}

export function unwrapRemoteEntry(
  document: ConfigDocument,
  client: ClientDescription,
  { path, settings: wrapped }: Entry,
  { url, urlKey, type, headers, envHeaders, bearerVariable }: RemoteSettings,
): Rewrite {
  const env = toObject(wrapped['env']);
  const envPath = [...path, 'env'];
  const command = getMember(document, [...path, 'command']);
  const urlSource = getSourceText(document, getMember(document, [...envPath, URL_VARIABLE]).value);
  const addedKeys = ['args', client.forwardedVariablesKey ?? [], headers.length > 0 ? [] : 'env'].flat();
  const settings: JsonObject = { ...wrapped, [urlKey]: url };
  for (const key of ['command', 'env', ...addedKeys]) delete settings[key];
  const edits = [...renameKey(document, [...path, 'command'], urlKey), { ...command.value, text: urlSource }];
  const restoreKey = (key: string, value: unknown, source: string): void => {
    settings[key] = value;
    edits.push(insertSibling(document, command, key, source));
  };

  for (const savedKey of Object.keys(wrapped).filter((key) => key.startsWith(SAVED_KEY_PREFIX))) {
    const key = savedKey.slice(SAVED_KEY_PREFIX.length);
    settings[key] = wrapped[savedKey];
    delete settings[savedKey];
    edits.push(...renameKey(document, [...path, savedKey], key));
  }
  // A client that rewrites its file may drop the saved keys and a default `type`. The arguments still hold the values.
  if (bearerVariable !== undefined && !(BEARER_KEY in settings))
    restoreKey(BEARER_KEY, bearerVariable, quoteString(bearerVariable));
  if (envHeaders.length > 0 && !(ENV_HEADERS_KEY in settings)) {
    const source = document.formatObject(envHeaders.map(([header, variable]) => [header, quoteString(variable)]));
    restoreKey(ENV_HEADERS_KEY, Object.fromEntries(envHeaders), source);
  }
  if ('type' in wrapped && type !== undefined) {
    settings['type'] = type;
    edits.push(replaceWord(document, [...path, 'type'], type));
  } else if (type !== undefined) {
    restoreKey('type', type, quoteString(type));
  } else if ('type' in wrapped) {
    delete settings['type'];
    addedKeys.push('type');
  }
  if (headers.length > 0) {
    // Any other variable was added for the relay, and must not become a header.
    const otherVariables = Object.keys(env).filter((key) => !headers.some(([, variable]) => variable === key));
    settings[getHeadersKey(client)] = Object.fromEntries(headers.map(([header, variable]) => [header, env[variable]]));
    edits.push(
      ...removeKeys(document, envPath, otherVariables),
      ...renameKey(document, envPath, getHeadersKey(client)),
      ...headers.flatMap(([header, variable]) => renameKey(document, [...envPath, variable], header)),
    );
  }
  return { edits: [...edits, ...removeKeys(document, path, addedKeys)], settings };
}
