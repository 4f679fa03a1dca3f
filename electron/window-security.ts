import { app, net, protocol, session } from 'electron';
import { join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { rendererDirectory } from './paths.ts';

const SCHEME = 'winnow';
export const PAGE_ORIGIN = `${SCHEME}://app`;

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/** Must run before the app is ready. */
export function restrictWindows(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
  app.on('web-contents-created', (_, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.on('will-navigate', (event) => event.preventDefault());
  });
}

/** Serves the renderer's directory and no other file. */
export function servePages(): void {
  const { defaultSession } = session;
  defaultSession.setPermissionRequestHandler((_contents, _permission, callback) => callback(false));
  defaultSession.setPermissionCheckHandler(() => false);
  // The spelling checker would download its dictionaries from Google.
  defaultSession.setSpellCheckerEnabled(false);
  defaultSession.setSpellCheckerLanguages([]);

  protocol.handle(SCHEME, async (request) => {
    const file = join(rendererDirectory, new URL(request.url).pathname);
    if (!file.startsWith(rendererDirectory + sep)) return new Response(null, { status: 404 });
    const { body, headers } = await net.fetch(pathToFileURL(file).href);
    return new Response(body, {
      headers: { ...Object.fromEntries(headers), 'content-security-policy': CONTENT_SECURITY_POLICY },
    });
  });
}
