import { randomUUID } from 'node:crypto';
import { InvalidGrantError, InvalidTokenError, ServerError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import type { OAuthServerProvider } from '@modelcontextprotocol/sdk/server/auth/provider.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { startHttpServer } from './loopback.ts';

/**
 * Starts an MCP server behind the SDK's authorization server, which validates PKCE, clients and redirect URIs. Refresh
 * tokens are single-use. With `app`, only that client exists and registration is disabled.
 */
export async function startOAuthServer(app?: { client_id: string; client_secret: string; redirect_uris: string[] }) {
  const expressApp = createMcpExpressApp();
  const { origin, stop, start } = await startHttpServer(expressApp);
  const url = `${origin}/mcp`;
  const clients = new Map<string, any>(app ? [[app.client_id, app]] : []);
  const codes = new Map<string, any>();
  const state = {
    access: new Map<string, string[]>(),
    refresh: new Map<string, string[]>(),
    refreshes: 0,
    calls: 0,
    lifetime: 3600,
    requiredScopes: ['read'],
    /** Selects the JSON-RPC methods that need a token. */
    isProtected: (_method: string): boolean => true,
    denies: false,
    withheldScope: '',
    down: false,
  };
  const issueTokens = (scopes: string[]) => {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    state.access.set(access_token, scopes);
    state.refresh.set(refresh_token, scopes);
    return { access_token, refresh_token, token_type: 'Bearer', expires_in: state.lifetime };
  };
  const provider: OAuthServerProvider = {
    clientsStore: {
      getClient: (id) => clients.get(id),
      ...(!app && { registerClient: (client: any) => (clients.set(client.client_id, client), client) }),
    },
    async authorize(_, params, response) {
      const code = randomUUID();
      codes.set(code, params);
      const resultParam = state.denies ? 'error=access_denied' : `code=${code}`;
      response.redirect(`${params.redirectUri}?${resultParam}&state=${params.state}`);
    },
    challengeForAuthorizationCode: async (_, code) => codes.get(code).codeChallenge,
    async exchangeAuthorizationCode(_, code, __, ___, resource) {
      if (resource?.href !== url) throw new InvalidGrantError('wrong resource');
      return issueTokens(codes.get(code).scopes.filter((scope: string) => scope !== state.withheldScope));
    },
    async exchangeRefreshToken(_, token) {
      if (state.down) throw new ServerError('down');
      state.refreshes++;
      const scopes = state.refresh.get(token);
      if (!scopes) throw new InvalidGrantError('unknown refresh token');
      state.refresh.delete(token);
      return issueTokens(scopes);
    },
    async verifyAccessToken(token) {
      const scopes = state.access.get(token);
      if (!scopes) throw new InvalidTokenError('unknown token');
      return { token, clientId: '', scopes, expiresAt: Date.now() / 1000 + 60 };
    },
  };
  expressApp.use(mcpAuthRouter({ provider, issuerUrl: new URL(origin), resourceServerUrl: new URL(url) }));
  const resourceMetadataUrl = `${origin}/.well-known/oauth-protected-resource/mcp`;
  expressApp.post(
    '/mcp',
    (request: any, response: any, next: any) =>
      state.isProtected(request.body.method)
        ? requireBearerAuth({ verifier: provider, requiredScopes: state.requiredScopes, resourceMetadataUrl })(
            request,
            response,
            next,
          )
        : next(),
    async (request: any, response: any) => {
      const server = new McpServer({ name: 'guarded', version: '1' });
      server.registerTool('scopes', {}, ({ authInfo }) => {
        state.calls++;
        return { content: [{ type: 'text', text: authInfo!.scopes.join(' ') }] };
      });
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await server.connect(transport);
      await transport.handleRequest(request, response, request.body);
    },
  );
  return Object.assign(state, { url, stop, start });
}
