package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/actions"
	"github.com/leasehub/leasehub/internal/api"
)

// A toolset is a group of tools that a client can ask to have listed.
type toolset struct {
	name    string
	purpose string
	// defaultFrom is the least role that has it listed without asking; empty for none.
	defaultFrom coordinator.Role
	tools       []*tool
}

// manifest is every tool. Listing, dispatch, roles, tiers, annotations and
// docs/tools.md all follow from it.
var manifest = sync.OnceValue(func() []toolset {
	return []toolset{
		{"work", "Take issues, keep them and hand them back.", coordinator.Viewer, append(workTools(), splitTool())},
		{"watch", "See how runs stand. Their logs, artifacts and worktrees are for their owners and for managers.", coordinator.Viewer, watchTools()},
		{"repo", "Read and change files, branches and pull requests.", coordinator.Viewer, repoTools()},
		{"manage", "Steer the backlog and see what the fleet is doing.", coordinator.Manager, manageTools()},
		{"runs", "Run commands in sandboxed worktrees.", "", each(runsTools(), withFiles)},
		{"review", "Follow delegated workers, review their work and decide on it; build the images that runs use.", "", each(append(reviewTools(), imageTools()...), withFiles)},
		{"merge", "See and steer the merge queues, and read the morning report.", "", mergeTools()},
		{"questions", "Answer what agents have asked.", "", questionTools()},
		{"brakes", "Stop and start the handing out of work.", "", brakeTools()},
		{"approve", "Decide on the actions that wait for a person, who would rather use the command line: a chat client's caller is a model.", "", approveTools()},
	}
})

// effect is what a tool does to the world.
type effect int

const (
	reads   effect = iota
	adds           // a repeat adds again
	settles        // a repeat changes nothing more
	alters         // it can overwrite or undo someone's work
)

// spec is what the manifest says of a tool.
type spec struct {
	name        string
	description string
	role        coordinator.Role // the least that may call it
	tier        config.Tier      // unless the policy sets another
	effect      effect
}

// A tool is a spec with the schemas and the handler that follow from its Go types.
type tool struct {
	spec
	input *jsonschema.Resolved
	// output makes the result's schema, and listedOutput is that encoded. Kept as trees, those
	// would be much of what each garbage collection scans.
	output       func() *jsonschema.Schema
	listedOutput json.RawMessage
	// listedInput is the schema that clients are shown. Calls are checked against input.
	listedInput *jsonschema.Schema
	// decode reads arguments that fit the input schema.
	decode func(json.RawMessage) (invocation, error)
	// canWait says that a call can be held for a person. One about leases or about
	// several projects cannot, nor can the calls by which actions are decided.
	canWait bool
	// needsFiles says that only the runs replica serves it.
	needsFiles bool
}

// An invocation is a tool with its arguments.
type invocation struct {
	// project points into the arguments, or is nil if they have no such field.
	project *string
	// several says that an empty project means all in reach, not the default one.
	several bool
	// run and lease are the arguments, if any, that decide the project in its place.
	// A task stands for its run.
	run, lease *string
	arguments  func() (json.RawMessage, error)
	// plan changes nothing. Only the gate calls it, and only the gate runs what it returns.
	plan func(context.Context, *request) (actions.Plan[json.RawMessage], error)
}

// define makes a tool of a handler whose arguments say all that it will do.
func define[In, Out any](s spec, handler func(*request, context.Context, In) (Out, error)) *tool {
	return definePlanned(s, func(r *request, _ context.Context, in In) (actions.Plan[Out], error) {
		plan := actions.Plan[Out]{Run: func(ctx context.Context) (Out, error) { return handler(r, ctx, in) }}
		if about, ok := any(in).(interface{ IssueNumber() int }); ok {
			plan.Number = about.IssueNumber()
		}
		return plan, nil
	})
}

// definePlanned makes a tool of a handler that first looks at what it would do.
func definePlanned[In, Out any](s spec, planner func(*request, context.Context, In) (actions.Plan[Out], error)) *tool {
	t := &tool{spec: s, input: inputSchema[In]()}
	t.listedInput = t.input.Schema()
	t.decode = func(arguments json.RawMessage) (invocation, error) {
		var in In
		inv := invocation{
			several:   true,
			arguments: func() (json.RawMessage, error) { return api.Encode(in) },
			plan: func(ctx context.Context, r *request) (actions.Plan[json.RawMessage], error) {
				plan, err := planner(r, ctx, in)
				return actions.Shape(plan, api.Encode[Out]), err
			},
		}
		if scoped, ok := any(&in).(interface{ ProjectField() (*string, bool) }); ok {
			inv.project, inv.several = scoped.ProjectField()
		}
		if about, ok := any(&in).(interface{ RunField() *string }); ok {
			inv.run, inv.several = about.RunField(), false
		}
		if about, ok := any(&in).(interface{ LeaseField() *string }); ok {
			inv.lease = about.LeaseField()
		}
		err := json.Unmarshal(arguments, &in)
		return inv, err
	}
	blank, _ := t.decode(json.RawMessage(`{}`)) // An empty object decodes into any arguments.
	_, grants := outputSchema[Out]().Properties["lease_id"]
	t.canWait = !blank.several && !grants
	t.output = func() *jsonschema.Schema {
		schema := outputSchema[Out]()
		if t.canWait {
			admitConfirmation(schema)
		}
		return schema
	}
	t.listedOutput, _ = json.Marshal(t.output()) // It was made from a Go type.
	return t
}

// withFiles marks a tool that only the runs replica serves.
func withFiles(t *tool) *tool {
	t.needsFiles = true
	return t
}

// toolNamed returns nil for a name that is not in the manifest.
func toolNamed(name string) *tool {
	for _, set := range manifest() {
		if i := slices.IndexFunc(set.tools, func(t *tool) bool { return t.name == name }); i >= 0 {
			return set.tools[i]
		}
	}
	return nil
}
