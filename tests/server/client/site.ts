// What a site in TypeScript does with the service. It prints what it got, as JSON.
import createClient from "openapi-fetch";
import type { paths } from "./tagrec.js";

declare const process: { env: Record<string, string> };

const client = createClient<paths>({
  baseUrl: process.env.TAGREC_URL,
  headers: { Authorization: `Bearer ${process.env.TAGREC_TOKEN}` },
});

const added = await client.POST("/v1/add", {
  body: {
    posts: [
      { user: "node", item: "kiln", title: "Firing a kiln", tags: ["Töpferei"], time: new Date(0).toISOString() },
      { user: "node", item: "glaze", title: "Glazing a pot", tags: ["Töpferei"], time: null, private: true },
    ],
  },
});
const suggested = await client.POST("/v1/suggest_tags", { body: { user: "node", title: "A kiln", limit: 1 } });
const recommended = await client.POST("/v1/recommend_items", { body: { user: "ada", limit: 2 } });
const posts = await client.POST("/v1/posts", { body: { user: "node" } });
// @ts-expect-error The description says that a limit is a number.
const refused = await client.POST("/v1/suggest_tags", { body: { limit: "many" } });
const forgotten = await client.POST("/v1/forget", { body: { user: "node" } });

// The declared types are checked against those that were generated.
const got: [number, string, string, string[], (string | null)[], string, number] = [
  added.data!.added,
  suggested.data![0].tag,
  suggested.data![0].reasons[0].text,
  recommended.data!.map((result) => result.item),
  [...posts.data!].map((post) => post.time),
  refused.error!.error,
  forgotten.data!,
];
console.log(JSON.stringify(got));
