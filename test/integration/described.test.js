// Holds our calls, and the mocks' answers, to the descriptions that GitHub and GitLab publish of their APIs.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { tour } from "../pulls/tour.js";

const APIS = process.env.PATH.split(delimiter)
  .map((dir) => join(dir, "../apis"))
  .find((dir) => existsSync(join(dir, "api.github.com.json")));

/** GitLab's is doc/api/openapi/openapi_v2.yaml in its repository, and in no package. */
const GITLAB = process.env.GITLAB_OPENAPI;

/** Where each exchange departs from the description, and the routes that this lacks. It reads OpenAPI 2 and 3. */
function departures(description, exchanges, prefix = "") {
  const follow = (part) =>
    part?.$ref
      ? follow(
          part.$ref
            .split("/")
            .slice(1)
            .reduce((at, key) => at[key], description),
        )
      : part;
  const schemaOf = (part) => follow(part)?.schema ?? follow(part)?.content?.["application/json"]?.schema;
  const choicesOf = (schema) => {
    const { oneOf, anyOf, allOf, ...own } = follow(schema);
    const joined = allOf && {
      type: "object",
      properties: Object.assign({}, ...allOf.map((each) => follow(each).properties)),
    };
    return (oneOf ?? anyOf)?.flatMap(choicesOf) ?? [joined ?? own];
  };
  /** A mock gives only the fields that we read, so `required` is held only of what we send. */
  function faultsOf(value, schema, at, isSent) {
    if (!schema) return [`${at} is not described`];
    if (value === undefined || value === null) return [];
    const all = choicesOf(schema).map(({ type = "object", enum: among, items, properties, required = [] }) => {
      const actual = Array.isArray(value)
        ? "array"
        : Number.isInteger(value) && type !== "number"
          ? "integer"
          : typeof value;
      if (actual !== type || (among && !among.includes(value))) return [`${at} cannot be ${JSON.stringify(value)}`];
      if (type === "array") return value.flatMap((item) => faultsOf(item, items, `${at}[]`, isSent));
      if (!properties) return [];
      const present = Object.keys(value).filter((key) => value[key] !== undefined);
      return [
        ...present.flatMap((key) => faultsOf(value[key], properties[key], `${at}.${key}`, isSent)),
        ...required.filter((key) => isSent && !present.includes(key)).map((key) => `${at}.${key} is missing`),
      ];
    });
    return all.sort((a, b) => a.length - b.length)[0];
  }

  const templates = Object.keys(description.paths).sort((a, b) => a.split("{").length - b.split("{").length);
  const found = exchanges.flatMap(({ route, url, body, status, value }) => {
    const [method, path] = route.split(" ");
    const template = templates.find(
      (each) =>
        new RegExp(`^${each.replace(/[()*]/g, "\\$&").replace(/\{\w+\}/g, "[^/]+")}$`).test(prefix + path) &&
        description.paths[each][method.toLowerCase()],
    );
    if (!template) return [`no ${method} ${path.replace(/\/\d+/g, "/N")}`];
    const operation = description.paths[template][method.toLowerCase()];
    const parameters = (operation.parameters ?? []).map(follow);
    const name = `${method} ${template}`;
    const answer = schemaOf(operation.responses[status]);
    // GitLab describes some lists by their items.
    const answers =
      Array.isArray(value) && answer && follow(answer).type !== "array" && !follow(answer).anyOf ? value : [value];
    return [
      ...[...url.searchParams].flatMap(([key, text]) => {
        const parameter = parameters.find((each) => each.in === "query" && each.name === key);
        const schema = parameter && follow(parameter.schema ?? parameter);
        return faultsOf(schema?.type === "integer" ? Number(text) : text, schema, `${name}?${key}`);
      }),
      ...(body
        ? faultsOf(
            body,
            schemaOf(operation.requestBody ?? parameters.find((each) => each.in === "body")),
            `${name} body`,
            true,
          )
        : []),
      // Any route can say that nothing has changed, or refuse a token.
      ...(operation.responses[status] || [304, 403].includes(status) ? [] : [`${name} does not answer ${status}`]),
      ...(status < 300 && answer ? answers.flatMap((each) => faultsOf(each, answer, name)) : []),
    ];
  });
  return [...new Set(found)].sort();
}

test("every call to GitHub, and its mock's answer, is as GitHub describes it", async () => {
  if (!APIS)
    throw new Error("GitHub's description is missing. To get it: .ci/install-tools DIR --all, and add DIR/bin to PATH");
  const { exchanges } = await tour("github");
  const description = JSON.parse(readFileSync(join(APIS, "api.github.com.json"), "utf8"));
  const rest = exchanges.filter(({ route }) => route !== "POST /graphql");
  expect(departures(description, rest)).toEqual([]);
  const misspelt = { ...rest.find(({ route }) => route.startsWith("PATCH")), body: { target: "main" } };
  expect(departures(description, [misspelt])).toEqual([expect.stringContaining("body.target is not described")]);

  const {
    buildSchema,
    parse: parseQuery,
    validate,
  } = await import(pathToFileURL(createRequire(`${APIS}/`).resolve("graphql")));
  const schema = buildSchema(readFileSync(join(APIS, "node_modules/@octokit/graphql-schema/schema.graphql"), "utf8"), {
    assumeValid: true,
  });
  const queries = new Set(exchanges.flatMap(({ body }) => body?.query ?? []));
  expect([...queries].map((query) => validate(schema, parseQuery(query)))).toEqual([[], [], []]);
});

test.skipIf(!GITLAB)("every call to GitLab that it describes, and its mock's answer, is as described", async () => {
  const { exchanges } = await tour("gitlab");
  const description = parse(readFileSync(GITLAB, "utf8"), { maxAliasCount: -1, uniqueKeys: false });
  // Its description gives most fields of an answer no type but "string", so of those only the names are held.
  const untyped =
    /\.(draft|(source|target)_project_id|access_level|bot|approved_by) cannot be|\/trace cannot be|\.scopes\[\]/;
  const undescribed = /^no \w+ (\/user$|.*\/issues|.*\/notes$)|\/members\/all\/.* does not answer 404/;
  const found = departures(description, exchanges, "/api/v4");
  expect(found.filter((each) => !untyped.test(each) && !undescribed.test(each))).toEqual([]);
});
