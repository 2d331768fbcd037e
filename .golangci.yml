version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      # A request goes one way: transport, then service, then store or forge.
      rules:
        leaves:
          files: ["**/config/*.go", "**/store/*.go", "**/forge/*.go", "!$test"]
          deny:
            - {pkg: github.com/leasehub/leasehub, desc: "config, store and forge import no other package of the hub"}
        services:
          files: ["**/projects/*.go", "**/coordinator/*.go", "**/forge/*/*.go", "!$test"]
          deny:
            - {pkg: github.com/leasehub/leasehub/mcp, desc: a service knows no transport}
            - {pkg: github.com/modelcontextprotocol, desc: a service knows no transport}
            - {pkg: github.com/leasehub/leasehub/internal/hub, desc: the wiring lies above the services}
            - {pkg: github.com/leasehub/leasehub/internal/auth, desc: a service takes a Caller and sees no token}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
