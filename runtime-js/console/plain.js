// The script of `plain.html`, which registers the tools without showing the console.
import { registerWebMCP } from "../runtime.js";

registerWebMCP({ manifestUrl: new URL(`../manifest.json${location.search}`, import.meta.url) });
