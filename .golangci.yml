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
      # A name matches as a prefix, or whole if it ends in $; the longer of an allow and a deny wins.
      rules:
        contracts:
          files: ["**/config/*.go", "**/store/*.go", "**/forge/*.go", "!$test"]
          deny:
            - {pkg: github.com/leasehub/leasehub, desc: "config, store and forge import no other package of the hub"}
        forges:
          files: ["**/forge/{gitea,github,internal,local}/**.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/leasehub/leasehub/forge
            - github.com/leasehub/leasehub/internal/git
            - github.com/leasehub/leasehub/store
          deny:
            - {pkg: github.com/leasehub/leasehub, desc: a forge knows nothing above it}
            - &sdk {pkg: github.com/modelcontextprotocol, desc: only a transport or a client knows MCP}
        leaves:
          files: ["**/internal/{deps,disk,events,git,identity,labels,leader,loop,text}/**.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/leasehub/leasehub/config
            - github.com/leasehub/leasehub/forge$
            - github.com/leasehub/leasehub/internal/identity
            - github.com/leasehub/leasehub/internal/loop
            - github.com/leasehub/leasehub/internal/text
            - github.com/leasehub/leasehub/store
          deny:
            - {pkg: github.com/leasehub/leasehub, desc: a leaf knows nothing above it}
            - *sdk
        services:
          files: ["**/{projects,coordinator}/*.go", "**/internal/{actions,api,auth,backup,code,manage,notify,run}/**.go", "!$test"]
          deny:
            - {pkg: github.com/leasehub/leasehub/internal/app, desc: app builds the services and lies above them}
            - &mcp {pkg: github.com/leasehub/leasehub/mcp, desc: the transports lie above this package}
            - &serve {pkg: github.com/leasehub/leasehub/internal/serve, desc: the transports lie above this package}
            - &hub {pkg: github.com/leasehub/leasehub/internal/hub, desc: the listener lies above this package}
            - &cli {pkg: github.com/leasehub/leasehub/internal/cli, desc: the command line lies above this package}
            - *sdk
        core:
          files: ["**/{projects,coordinator}/*.go", "!$test"]
          deny:
            - {pkg: github.com/leasehub/leasehub/internal/auth, desc: the core takes a Caller and sees no token}
        app:
          files: ["**/internal/app/**.go", "!$test"]
          deny: [*mcp, *serve, *hub, *cli, *sdk]
        transports:
          files: ["**/mcp/*.go", "**/internal/serve/**.go", "!$test"]
          deny: [*hub, *cli]
        product:
          files: ["!**/internal/testing/**", "!$test"]
          deny:
            - {pkg: github.com/leasehub/leasehub/internal/testing, desc: only tests use the rigs and stand-ins}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
