# A fuller policy than `git loop init` proposes. Copy what you need into .loopstate/config.yaml.
# Every key is optional; docs/policy.md lists them all.

# With `observe`, hooks warn and never refuse.
mode: enforce

# Prepares a fresh checkout. The install runs once for each state of the lockfile, and the build for each tree.
setup: npm ci && npm run build

# Ignored files that a checkout needs. They never land.
# copy: [.env]

# Each run of a check, and each agent, gets its own instance, with a free $PORT and an empty $DIR.
services:
  cache:
    run: redis-server --bind 127.0.0.1 --port $PORT --dir $DIR
    ready: redis-cli -p $PORT ping
    env: { REDIS_URL: "redis://127.0.0.1:$PORT" }

# Evidence that claims cite with --check. With a report, a run in which no test ran is not a pass.
checks:
  test:
    run: npm test -- --reporter=default --reporter=junit --outputFile.junit=.loopstate/vitest.junit.xml
    only: npm test -- --reporter=junit --outputFile.junit=.loopstate/vitest.junit.xml {files}
    report: .loopstate/vitest.junit.xml
    timeout: 10m
  lint:
    run: npm run lint

# Kinds of work, by changed path.
classes:
  docs: { paths: ["docs/**", "*.md"], checks: [lint] }
  auth: { paths: ["src/auth/**"], checks: [test, lint], review: true, tolerance: 0 }

# Names are self-declared until they have keys. `git loop keygen --out FILE` prints the public key to list here.
actors:
  ci:
    kind: ci
    may: [verify]
    # keys: ["<public key>"]
  lead:
    kind: human
    may: [review]

# An agent whose instructions change has to earn its track record again.
identity:
  instructions: [AGENTS.md, CLAUDE.md]

# Let agents with a good record skip some re-runs. It needs signed claims and a verifier with a key.
audit: { tolerance: 0.05, floor: 0.05, probation: 10 }

health:
  oldestOpen: 24h
  # notify: { env: LOOP_WEBHOOK }
