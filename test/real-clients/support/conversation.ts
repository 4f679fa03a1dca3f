export type ModelReply = { server: string; tool: string; args: object } | { script: string } | { text: string };

export interface ModelRequest {
  /** The tools whose full definitions the model has received. */
  loadedTools: string[];
  /** The text of the latest tool result, as the client presents it to the model. */
  toolOutput: string;
}

/** Lets a test act as the model: the mock API holds each request open until the test replies to it. */
export class Conversation {
  #request = Promise.withResolvers<ModelRequest>();
  #reply = Promise.withResolvers<ModelReply>();

  /** Called by the mock API. Resolves with the test's reply to `request`. */
  handleRequest(request: ModelRequest) {
    this.#request.resolve(request);
    return this.#reply.promise;
  }

  waitForRequest() {
    return this.#request.promise;
  }

  sendReply(reply: ModelReply) {
    this.#reply.resolve(reply);
    this.#request = Promise.withResolvers();
    this.#reply = Promise.withResolvers();
  }
}

/** How to configure and start one real client against a mock of its model's API. */
export interface ClientLaunch {
  command: string[];
  env: Record<string, string>;
  /** Returns the text of the client's config file. */
  formatConfig: (servers: Record<string, object>) => string;
  closeMock: () => Promise<void>;
}

/** Starts a mock API that forwards requests to `conversation`. */
export type PrepareClient = (conversation: Conversation) => Promise<ClientLaunch>;
