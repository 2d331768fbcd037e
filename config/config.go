package config

import (
	"cmp"
	"time"
)

// Config is a checked server.yaml with its defaults filled in.
type Config struct {
	// Path is the absolute path of the file, or empty when there is none.
	Path string

	// Listen is the host and port to serve on. The default is 127.0.0.1:8080.
	Listen string

	// PublicURL is the address at which others reach the hub, if that is through a
	// reverse proxy or by the name in its certificate. It has no trailing slash.
	PublicURL string

	// TLS makes the hub serve HTTPS only. The zero value means plain HTTP.
	TLS TLS

	// DataDir is the absolute path of the folder for the SQLite file and the
	// hub's own tokens. The default is a folder for this config under the user's
	// state directory.
	DataDir string

	// Database is a PostgreSQL URL. Empty means SQLite in DataDir.
	Database Secret

	// RunsURL is the address of the one hub on the database that keeps runs, images and
	// the git gateway: its PublicURL, or else the address that it listens on. Empty
	// means that this hub keeps its own.
	RunsURL string

	// PollInterval is the time between two looks at each forge for changes. The
	// default is 30s. It bounds how long a person's change goes unseen when no
	// webhook tells of it.
	PollInterval time.Duration

	// FullSyncInterval is the time between two passes over every open issue,
	// which is how deletions and renamed labels are found. The default is 1h. A
	// pass costs a request for every 50 to 100 open issues.
	FullSyncInterval time.Duration

	// Retention is how long events, ended leases and finished actions are kept.
	// The default is 90 days. The digest and the cost summary reach no further back.
	Retention time.Duration

	// WorktreeRetention is how long a run may lie idle before its work is saved and
	// its worktree removed. The default is 7 days.
	WorktreeRetention time.Duration

	// MaxPush is the most bytes that one push to the git gateway may have. The default is 256MB.
	MaxPush int64

	// Budget is the default for each issue, and the bound on a day of all projects together.
	Budget Budget
	// MaxOpenPRs holds back new work while all projects together have that many open pull
	// requests. Zero means no limit. Too low idles a fleet; too high buries the reviewers.
	MaxOpenPRs int

	Lease   Lease
	Limits  Limits
	Labels  Labels
	Policy  Policy
	Sandbox Sandbox
	Images  Images

	// Workers are the profiles that tasks can be delegated to, by name.
	Workers map[string]Worker

	// Capacity is how many delegated workers run at once, until set_capacity says
	// otherwise. The default is 4.
	Capacity int

	// Phases says which types of agent each phase admits.
	Phases PhaseTable

	Projects []ProjectConfig

	origin origin
}

// An origin places the problems that are found after a file is loaded. It is
// zero for a Config that came from no file.
type origin struct {
	file  string         // as it was given to Load
	lines map[string]int // by key
}

// Lease holds the limits of a lease.
type Lease struct {
	// TTL is how long a lease lasts after its last renewal. The default is 30m.
	// Too short, and a busy agent loses its issue; too long, and a dead one
	// keeps it.
	TTL time.Duration

	// MaxLife ends a lease however often it is renewed. The default is 8h.
	MaxLife time.Duration

	// MaxAttempts is how many leases of an issue may end unfinished before it
	// waits for a person. The default is 3.
	MaxAttempts int
	// MaxRounds is how often an issue's work may come back, or fail Verify, before it waits
	// for a person. Zero means the default: see Rounds.
	MaxRounds int
}

// Rounds returns MaxRounds, or its default of 5.
func (l Lease) Rounds() int { return cmp.Or(l.MaxRounds, 5) }

// Forge is the kind of place where a project's issues live.
type Forge string

// The kinds of forge.
const (
	GitHub Forge = "github"
	Gitea  Forge = "gitea"
	Local  Forge = "local"
)

// ProjectConfig is one entry of the projects list.
type ProjectConfig struct {
	// Name is what tools and URLs call the project. The default is Repo.
	Name string

	// Owner and Repo name the repository. A local project defaults to
	// local/Name.
	Owner string
	Repo  string

	Forge Forge // default GitHub
	Phase Phase // default Development
	Tags  []string

	// GitHubURL is the address of an Enterprise server, without /api/v3 or a
	// trailing slash, or of an enterprise on GHE.com. Empty means github.com.
	GitHubURL string
	// GitHubToken defaults to GITHUB_TOKEN, then GH_TOKEN, unless GitHubApp is set.
	GitHubToken Secret
	GitHubApp   GitHubApp

	// GiteaURL is the address of the server, without /api/v1 or a trailing slash.
	GiteaURL string
	// GiteaToken defaults to GITEA_TOKEN.
	GiteaToken Secret

	// Path is the absolute path of a local project's git repository, if it has one.
	Path string

	// WebhookSecret signs the forge's webhooks. Without one they are refused.
	WebhookSecret Secret

	// WorkersMayQueue lets workers put status and priority labels on the issues
	// they create, and so feed the queue that they drain.
	WorkersMayQueue bool

	// TrustedBots are the logins of bots whose issues, labels and reviews count like a writer's.
	TrustedBots []string
	// RequirePR refuses a completion that has neither commits nor a pull request.
	RequirePR bool

	// NoStatusComment is status_comment: false. The hub then shows an issue's state by its labels alone.
	NoStatusComment bool

	// Verify is a bash command that must pass, in the sandbox, on the commit that a
	// completion delivers.
	Verify string

	// Image names the image profile that the project's runs get unless they ask for
	// another, and that Verify gets.
	Image string

	// OnChangesRequested and OnPRClosed say what becomes of an issue when a reviewer
	// asks for changes to its pull request, or closes that unmerged.
	OnChangesRequested Response
	OnPRClosed         Response
	// OnConflict and OnChecksFailed say the same for a pull request that conflicts or fails
	// its checks. Their default is not Requeue: see ConflictResponse.
	OnConflict     Response
	OnChecksFailed Response
	// MergeQueue is nil for a project whose work people merge.
	MergeQueue *MergeQueue
	// Review says how many agents must approve its pull requests.
	Review Review

	// Budget and MaxOpenPRs are the project's own, beside the hub's. Zero means none.
	Budget     Budget
	MaxOpenPRs int

	// Policy overrides the hub's for this project, key by key and tool by tool.
	Policy Policy
}

// GitHubApp identifies an installation of a GitHub App. The zero value means none.
type GitHubApp struct {
	AppID          int64
	InstallationID int64
	PrivateKeyFile string // absolute path of the PEM file
}
