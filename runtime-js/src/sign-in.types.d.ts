// The public types of `webmcp-runtime/sign-in`.

/**
 * Sends the logged-in user on to a built-in page of sign-in, where they stay logged in for ten minutes.
 *
 * `address` is the value that the server has put into the login page's query. The promise rejects as that of
 * `loadSignInPage` does.
 */
export function handOver(address: string | URL, options?: SignInOptions): Promise<void>;

/**
 * Loads a page of sign-in as data, for a front end to show in its own view.
 *
 * `address` is the value that the server has put into the login page's query. The promise rejects
 * with an error whose `message` is meant for the user, and whose `status` is 401 if the server does
 * not accept the user's token.
 */
export function loadSignInPage(address: string | URL, options?: SignInOptions): Promise<SignInPage>;

export interface SignInOptions {
  /** The headers that identify the user, such as `Authorization`. */
  requestHeaders?: HeadersInit | (() => HeadersInit | undefined | Promise<HeadersInit | undefined>);
  /** The origin of the server, if it differs from this page's. */
  server?: string | URL;
}

export type SignInPage = ConsentPage | AgentsPage | ApprovalPage;

/** Render every string as text and never as HTML, because a client chooses some of them. */
export interface ConsentPage {
  page: "consent";
  app: string;
  user: string;
  /** The address of the login page, for a user who is logged in to the wrong account. */
  switchUserUrl: string;
  tenant: Tenant;
  /** The name that the client has given itself. */
  client: string;
  /** The host that publishes the client's name, or null if nothing has verified the name. */
  clientHost: string | null;
  /** The host that will receive access. The view must show it. */
  returnHost: string;
  /** Whether access goes to a program on the user's own device. */
  returnsToDevice: boolean;
  /** Whether access goes to whichever app opens `returnHost`, which may pass it on. */
  hasPrivateScheme: boolean;
  scopes: Scope[];
  /** The scopes to tick at first, which are at most `read` and `write`. */
  tickedScopes: string[];
  /** Whether the user has connected this client before, or one that they could not tell from it. */
  isAlreadyConnected: boolean;
  agentsUrl: string;
  /**
   * Grants these scopes, or by default `tickedScopes`, and leaves for the client. Only the page's first
   * decision counts. After that, `allow` and `deny` may reject with a message that says how it stands.
   */
  allow(scopes?: string[]): Promise<void>;
  /** Tells the client that the user has said no, and leaves for the client. */
  deny(): Promise<void>;
}

export interface AgentsPage {
  page: "agents";
  app: string;
  user: string;
  /** The address of the login page, for a user who is logged in to the wrong account. */
  switchUserUrl: string;
  tenant: Tenant;
  /** What the last revocation did, on the page that `revoke` gives. */
  notice: string | null;
  grants: Grant[];
  /** The recent writes of the user's agents, newest first, including those of revoked agents. */
  history: RecordedWrite[];
  scopes: Scope[];
  revoke(grantId: string): Promise<AgentsPage>;
}

/** Asks whether one call may run. Show every argument, uncut and as text. */
export interface ApprovalPage {
  page: "approval";
  app: string;
  user: string;
  /** The address of the login page, for a user who is logged in to the wrong account. */
  switchUserUrl: string;
  tenant: Tenant;
  client: string;
  /** The host that publishes the client's name, or null if nothing has verified the name. */
  clientHost: string | null;
  tool: string;
  title: string;
  question: string;
  arguments: { name: string; json: string }[];
  /** `used` means that the user has allowed the call, and the agent has made it. */
  state: "waiting" | "allowed" | "denied" | "used";
  /** Gives the page as it is afterwards, whose `state` says which decision stands. */
  allow(): Promise<ApprovalPage>;
  /** Like `allow`. It also withdraws an approval that the agent has not used. */
  deny(): Promise<ApprovalPage>;
}

export interface Grant {
  id: string;
  client: string;
  clientHost: string | null;
  returnHost: string;
  tenant: Tenant;
  scopes: string[];
  /** The time of consent, in seconds since the Unix epoch. */
  createdAt: number;
  /** The time of the agent's last request, to within a minute, or null if none is recorded. */
  lastUsedAt: number | null;
  /** Whether the agent has finished signing in. */
  isConnected: boolean;
  /** Whether the app has issued this token. `client` is then its name. */
  isIssued: boolean;
  /** The time at which the grant ends unless it is refreshed. */
  expiresAt: number;
}

export interface RecordedWrite {
  grantId: string;
  client: string;
  tenant: Tenant;
  /** The time, in seconds since the Unix epoch. */
  at: number;
  title: string;
  /** The method and the path, such as `DELETE /articles/old-post`. */
  route: string;
  outcome: "ok" | "error" | "cancelled" | "panic";
  status: number | null;
}

/** The parameters in the path of the MCP endpoint, such as `org`. The view must show them. */
export type Tenant = Record<string, string>;

export interface Scope {
  name: string;
  description: string;
}
