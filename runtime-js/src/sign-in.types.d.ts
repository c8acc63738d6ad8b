// The public types of `webmcp-runtime/sign-in`.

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
  tenant: Tenant;
  /** The name that the client has given itself. */
  client: string;
  /** The host that publishes the client's name, or null if nothing has verified the name. */
  clientHost: string | null;
  /** The host that will receive access. The view must show it. */
  returnHost: string;
  /** Whether access goes to a program on the user's own device. */
  returnsToDevice: boolean;
  scopes: Scope[];
  agentsUrl: string;
  /** Grants these scopes, or by default all of them, and leaves for the client. */
  allow(scopes?: string[]): Promise<void>;
  /** Tells the client that the user has said no, and leaves for the client. */
  deny(): Promise<void>;
}

export interface AgentsPage {
  page: "agents";
  app: string;
  user: string;
  tenant: Tenant;
  grants: Grant[];
  scopes: Scope[];
  revoke(grantId: string): Promise<void>;
}

/** Asks whether one call may run. Show every argument, uncut and as text. */
export interface ApprovalPage {
  page: "approval";
  app: string;
  user: string;
  tenant: Tenant;
  client: string;
  tool: string;
  title: string;
  question: string;
  arguments: { name: string; json: string }[];
  state: "waiting" | "allowed" | "denied" | "used";
  allow(): Promise<void>;
  deny(): Promise<void>;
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
}

/** The parameters in the path of the MCP endpoint, such as `org`. The view must show them. */
export type Tenant = Record<string, string>;

export interface Scope {
  name: string;
  description: string;
}
