// What the scripts of a view get from `bridge.js`.

interface ViewResult {
  isError?: boolean;
  content: { type: string; text?: string }[];
  structuredContent?: Record<string, unknown>;
  _meta?: Record<string, any>;
  /** All of the result's text. */
  text: string;
  /** The route's JSON, if it has answered with JSON. */
  json: any;
}

interface Bridge {
  /** Calls `listener` with the result that the view is shown for, even if that has come already. */
  onResult(listener: (result: ViewResult) => void): void;
  /** Calls one of the app's tools. It rejects only if the host refuses the call. */
  callTool(name: string, input?: object): Promise<ViewResult>;
  /** Asks the host to open an address. A click on a link does this by itself. */
  openLink(url: string): Promise<unknown>;
  /** Tells the model what the user now sees. Each text replaces the last. */
  tellModel(text: string): Promise<unknown>;
}

declare const webmcp: Bridge;
