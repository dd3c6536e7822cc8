version: "2"

run:
  build-tags: [e2e]
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.(Getenv|LookupEnv|Environ|Getwd|UserHomeDir)$
          msg: the agent acts with its client's environment; take a proc.Env
        - pattern: ^exec\.Command(Context)?$
          msg: start processes with internal/proc
    # Imports run one way; docs/architecture.md draws the picture.
    depguard:
      rules:
        tui:
          files: ["**/tui/**"]
          list-mode: lax
          allow: [lok8s.dev/lo/tui, lok8s.dev/lo/agent/api, lok8s.dev/lo/agent/client, lok8s.dev/lo/internal/termtext]
          deny: [{pkg: lok8s.dev/lo, desc: the dashboard knows only the agent's API}]
        api:
          files: ["**/agent/api/**", "**/agent/client/**", "!$test"]
          list-mode: strict
          allow: [$gostd, lok8s.dev/lo/agent/api, lok8s.dev/lo/internal]
        agent:
          files: ["**/agent/**"]
          list-mode: lax
          deny:
            - {pkg: lok8s.dev/lo/tui, desc: the agent does not know its clients}
            - {pkg: lok8s.dev/lo/cmd, desc: the agent does not know its clients}
        services:
          files: ["**/services/**"]
          list-mode: lax
          allow: [lok8s.dev/lo/services, lok8s.dev/lo/clusters, lok8s.dev/lo/assets, lok8s.dev/lo/internal]
          deny: [{pkg: lok8s.dev/lo, desc: services import only what lies below them}]
        clusters:
          files: ["**/clusters/**"]
          list-mode: lax
          allow: [lok8s.dev/lo/clusters, lok8s.dev/lo/assets, lok8s.dev/lo/internal]
          deny: [{pkg: lok8s.dev/lo, desc: clusters import only what lies below them}]
        leaves:
          files: ["**/internal/**", "**/watch/**", "**/assets/**"]
          list-mode: lax
          allow: [lok8s.dev/lo/internal, lok8s.dev/lo/watch, lok8s.dev/lo/assets]
          deny: [{pkg: lok8s.dev/lo, desc: these packages know nothing of clusters}]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go|^e2e/|^cmd/|^internal/proc/)
        linters: [forbidigo]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lok8s.dev/lo]
