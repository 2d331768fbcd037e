package mcp

import "github.com/leasehub/leasehub/coordinator"

func manageTools() []*tool {
	const viewer, manager = coordinator.Viewer, coordinator.Manager
	return []*tool{
		define(spec{"list_issues",
			"List a project's issues by number, with their status, blockers and holder.",
			viewer, 1, reads}, (*request).listIssues),
		define(spec{"queue_issues",
			"Put issues in the queue and reset their attempts: the given numbers, or all open issues that have a label and no status.",
			manager, 2, settles}, (*request).queueIssues),
	}
}
