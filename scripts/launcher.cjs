#!/usr/bin/env node
// The git-loop program. Loading code takes longer than most commands do, so the quickest verbs have a bundle of their own,
// and V8 is given what it compiled at build time. That fits only the Node that built it; any other compiles as usual.
const { existsSync, readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const bundle = require("./quick-verbs.json").includes(process.argv[2]) ? "quick" : "main";
const filename = `${__dirname}/${bundle}.cjs`;
const cache = `${__dirname}/${bundle}-${process.version}-${process.platform}-${process.arch}.cache`;
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
new Script(readFileSync(filename, "latin1"), { filename, cachedData }).runInThisContext()(require, __filename);
