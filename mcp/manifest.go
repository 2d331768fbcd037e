package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/coordinator"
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
		{"work", "Take issues, keep them and hand them back.", coordinator.Viewer, workTools()},
		{"manage", "Steer the backlog and see what the fleet is doing.", coordinator.Manager, manageTools()},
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
	tier        int
	effect      effect
}

// A tool is a spec with the schemas and the handler that follow from its Go types.
type tool struct {
	spec
	input  *jsonschema.Resolved
	output *jsonschema.Schema
	handle func(context.Context, *request, json.RawMessage) (json.RawMessage, error)
}

// define makes a tool of a typed handler.
func define[In, Out any](s spec, handler func(*request, context.Context, In) (Out, error)) *tool {
	return &tool{
		spec:   s,
		input:  inputSchema[In](),
		output: outputSchema[Out](),
		handle: func(ctx context.Context, r *request, arguments json.RawMessage) (json.RawMessage, error) {
			var in In
			if err := json.Unmarshal(arguments, &in); err != nil {
				// It fits the schema, so a number is too large for its type.
				return nil, &coordinator.Error{Code: coordinator.InvalidArgument, Message: err.Error(), Next: "Correct the call and send it again"}
			}
			out, err := handler(r, ctx, in)
			if err != nil {
				return nil, err
			}
			return encode(out)
		},
	}
}

// listing is the tool as tools/list shows it.
func (t *tool) listing() *sdk.Tool {
	return &sdk.Tool{
		Name:         t.name,
		Description:  t.description,
		InputSchema:  t.input.Schema(),
		OutputSchema: t.output,
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint:    t.effect == reads,
			IdempotentHint:  t.effect == reads || t.effect == settles,
			DestructiveHint: new(t.effect == alters),
		},
	}
}

// listed returns the tools of the named toolsets that a role may call. No names
// means the role's default toolsets.
func listed(role coordinator.Role, toolsets []string) []*sdk.Tool {
	tools := []*sdk.Tool{}
	for _, set := range manifest() {
		if slices.Contains(toolsets, set.name) || slices.Contains(toolsets, "all") || len(toolsets) == 0 && role.Includes(set.defaultFrom) {
			for _, t := range set.tools {
				if role.Includes(t.role) {
					tools = append(tools, t.listing())
				}
			}
		}
	}
	return tools
}
