# The checks that each project's old commits are replayed with, by the name of its clone. `tools` are installed once, since
# old lockfiles no longer install. Linters are left out, because old commits fail today's. Other clones get what `init` proposes.
picomatch:
  tools: [mocha@10, fill-range@7]
  test:
    run: node_modules/.bin/mocha --reporter xunit --reporter-option output=.loopstate/mocha.junit.xml
    only: node_modules/.bin/mocha --reporter xunit --reporter-option output=.loopstate/mocha.junit.xml {files}
    report: .loopstate/mocha.junit.xml
loader-utils:
  tools: [jest@27, big.js@6, emojis-list@3, json5@2]
  test:
    # Old commits hash with MD4.
    run: node --openssl-legacy-provider node_modules/.bin/jest -i --json --outputFile=.loopstate/jest.report.json
    only: node --openssl-legacy-provider node_modules/.bin/jest -i --json --outputFile=.loopstate/jest.report.json --runTestsByPath {files}
    report: .loopstate/jest.report.json
ufo:
  tools: [vitest@3]
  test:
    run: node_modules/.bin/vitest run --reporter=junit --outputFile=.loopstate/vitest.junit.xml
    only: node_modules/.bin/vitest run --reporter=junit --outputFile=.loopstate/vitest.junit.xml {files}
    report: .loopstate/vitest.junit.xml
minimist:
  tools: [tape@5]
  test:
    run: node_modules/.bin/tape 'test/**/*.js'
    only: node_modules/.bin/tape {files}
    report: stdout
go-humanize:
  test:
    run: go test -count=1 -vet=off -v ./...
    only: go test -count=1 -vet=off -v $(printf './%s\n' {files} | sed 's,/[^/]*$,,' | sort -u)
    report: stdout
strsim-rs:
  test:
    run: cargo test --offline --no-fail-fast
    report: stdout
