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
		define(spec{"update_issue",
			"Change an issue's title, body, state or labels, or the state and labels of many. Closing it or setting another status ends its lease.",
			manager, 2, alters}, (*request).updateIssue),
		definePlanned(spec{"revoke_lease",
			"End whichever lease an issue has. The issue is queued again, and it counts as a failed attempt.",
			manager, 2, alters}, (*request).revokeLease),
		define(spec{"set_project",
			"Choose the project that this token means when a call names none. Other tokens are not affected.",
			manager, 1, settles}, (*request).setProject),
		definePlanned(spec{"set_project_phase",
			"Move a project to another phase, which decides what is handed out; inactive stops all claims. Live leases finish.",
			manager, 3, alters}, (*request).setProjectPhase),
		define(spec{"get_digest",
			"Start here: what needs a decision, what finished, who holds what, the queues, cost and health.",
			manager, 1, reads}, (*request).getDigest),
		define(spec{"get_cost_summary",
			"Sum the tokens and money that workers reported, by project, issue, worker and model.",
			manager, 1, reads}, (*request).getCostSummary),
		define(spec{"get_provider_health",
			"Show for each project's forge whether it answers, the last sync, the rate limit left, and undelivered writes; and which worker profiles fail to start.",
			manager, 1, reads}, (*request).getProviderHealth),
		define(spec{"get_session_log",
			"Read who did what to an issue, or in a whole project, oldest first.",
			manager, 1, reads}, (*request).getSessionLog),
		define(spec{"list_workers",
			"List the workers of the last week as busy, idle or offline, with their issues and when they were last seen.",
			manager, 1, reads}, (*request).listWorkers),
		define(spec{"set_capacity",
			"Resize, pause or resume the pool of delegated workers. Those at work finish their turns.",
			manager, 2, settles}, (*request).setCapacity),
		define(spec{"list_actions",
			"List the calls that wait, or waited, for a person, newest first. get_action has the preview.",
			manager, 1, reads}, (*request).listActions),
	}
}
