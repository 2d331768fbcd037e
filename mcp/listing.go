package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/leasehub/leasehub/coordinator"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/text"
)

func parseToolsets(values []string) ([]string, error) {
	known := append(each(manifest(), func(set toolset) string { return set.name }), "all")
	asked := strings.FieldsFunc(strings.ToLower(strings.Join(values, ",")), func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range asked {
		if !slices.Contains(known, name) {
			return nil, api.NewError(
				api.InvalidArgument,
				fmt.Sprintf("there is no toolset %q", text.Shorten(name, 40)),
				"Choose among "+strings.Join(known, ", "))
		}
	}
	return asked, nil
}

// listForCaller cuts tools/list down to the caller's role and toolsets.
func listForCaller(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if all, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			r := requestFrom(ctx)
			all.Tools, all.CacheScope = listed(r.caller.Role, r.toolsets), "private"
			if r.onlyRun != "" {
				all.Tools = listedForOneRun(r.caller.Role)
			}
		}
		return result, err
	}
}

// listing is the tool as tools/list shows it.
func (t *tool) listing() *sdk.Tool {
	return &sdk.Tool{
		Name:         t.name,
		Description:  t.description,
		InputSchema:  t.listedInput,
		OutputSchema: t.listedOutput,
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
