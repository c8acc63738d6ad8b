// How well tool search finds what RestBench's authors say that each query needs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call, jsonOf, rpc } from "../../js/support/mcp.js";
import { getJson } from "../../js/support/servers.js";
import { FOLDER, gather, serve } from "./documents.js";
import { row } from "./workloads.js";

const BENCH = join(FOLDER, "RestGPT");

/** @type {(text: string) => string[]} */
const words = (text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];

/**
 * BM25 as it is published, with k1 = 1.2 and b = 0.75. It gives the positions of the best five texts.
 * @type {(texts: string[]) => (query: string) => number[]}
 */
function plainBm25(texts) {
  const documents = texts.map(words);
  const average = documents.flat().length / documents.length;
  /** @type {(word: string, document: string[]) => number} */
  const weight = (word, document) => {
    const [holders, times] = [
      documents.filter((other) => other.includes(word)).length,
      document.filter((other) => other === word).length,
    ];
    return (
      (Math.log(1 + (documents.length - holders + 0.5) / (holders + 0.5)) * times * 2.2) /
      (times + 1.2 * (0.25 + (0.75 * document.length) / average))
    );
  };
  return (query) => {
    const scores = documents.map((document) =>
      words(query).reduce((sum, word) => sum + weight(word, document), 0),
    );
    return [...scores.keys()].toSorted((one, other) => scores[other] - scores[one]).slice(0, 5);
  };
}

export async function search() {
  gather();
  const github = await serve(join(FOLDER, "github.json"), 1, { SEARCH: "1" });
  row(
    "\nThe list of GitHub's tools, with a search",
    `${(await rpc(`${github.url}/mcp`, "tools/list")).text.length} bytes`,
  );
  await github.stop();
  if (!existsSync(BENCH))
    return console.log(`For recall, clone github.com/Yifan-Song793/RestGPT into ${FOLDER}.`);

  row("\nRecall at 5", "queries", "tool search", "plain BM25");
  for (const api of ["tmdb", "spotify"]) {
    const running = await serve(join(BENCH, `specs/${api}_oas.json`), 1, { SEARCH: "1" });
    const { tools } = await getJson(`${running.url}/agent/manifest.json`);
    const plain = plainBm25(
      tools.map(({ name, description, route }) => `${name} ${route} ${description}`),
    );
    const queries = JSON.parse(readFileSync(join(BENCH, `datasets/${api}.json`), "utf8"));
    const sums = [0, 0];
    for (const { query, solution } of queries) {
      const found = jsonOf(
        (await call(`${running.url}/mcp`, "search_tools", { query })).result,
      ).tools;
      const needed = [...new Set(solution.map((/** @type {string} */ route) => route.trim()))];
      const rankings = [
        found.map(({ name }) => tools.find((tool) => tool.name === name)),
        plain(query).map((position) => tools[position]),
      ];
      for (const [index, best] of rankings.entries())
        sums[index] += best.filter(({ route }) => needed.includes(route)).length / needed.length;
    }
    row(
      `${api}, ${tools.length} tools`,
      String(queries.length),
      ...sums.map((sum) => (sum / queries.length).toFixed(3)),
    );
    await running.stop();
  }
}
