import { registerWebMCP } from "../runtime.js";

registerWebMCP({ manifestUrl: new URL(`../manifest.json${location.search}`, import.meta.url) });
