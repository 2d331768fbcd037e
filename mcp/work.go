package mcp

import "github.com/leasehub/leasehub/coordinator"

func workTools() []*tool {
	const viewer, worker = coordinator.Viewer, coordinator.Worker
	return []*tool{
		define(spec{"request_work",
			"Lease the most urgent ready issue, or a review, waiting if need be. Returns a lease_id, or no_work and why. " +
				"Then call heartbeat_issue while you work, and end with complete_issue or release_issue.",
			worker, 1, adds}, (*request).requestWork),
		define(spec{"claim_issue",
			"Lease the one issue that you were told to work on. It need not be queued.",
			worker, 1, adds}, (*request).claimIssue),
		define(spec{"heartbeat_issue",
			"Renew a lease, and get new comments. Call it every few minutes: after expires_at the issue goes to someone else.",
			worker, 1, settles}, (*request).heartbeatIssue),
		define(spec{"complete_issue",
			"End a lease as done. Your pushes and runs are verified and get a pull request. On status verifying, call it again.",
			worker, 1, settles}, (*request).completeIssue),
		define(spec{"release_issue",
			"Give a lease up unfinished. The issue is queued again, or waits for a person after too many attempts.",
			worker, 1, settles}, (*request).releaseIssue),
		define(spec{"get_claim",
			"List who holds which issues.",
			viewer, 1, reads}, (*request).getClaim),
		define(spec{"get_issue",
			"Read an issue with its status, blockers, earlier attempts and comments.",
			viewer, 1, reads}, (*request).getIssue),
		define(spec{"add_comment",
			"Comment on an issue or pull request. It is posted once, even if the forge is down now.",
			worker, 1, adds}, (*request).addComment),
		define(spec{"create_issue",
			"Open an issue, such as follow-up work that you found. A person decides whether to queue it.",
			worker, 1, adds}, (*request).createIssue),
		define(spec{"list_projects",
			"List the projects in your reach, with their phase, queue and health.",
			viewer, 1, reads}, (*request).listProjects),
		define(spec{"get_action",
			"Wait for the outcome of a call that answered confirmation_required.",
			viewer, 1, reads}, (*request).getAction),
	}
}

func questionTools() []*tool {
	return []*tool{
		define(spec{"answer_issue",
			"Answer the question for which an issue is parked. The answer is posted, and the issue is queued again.",
			coordinator.Manager, 2, adds}, (*request).answerIssue),
	}
}
