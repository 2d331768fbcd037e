// Package coordinator leases issues to workers and keeps the forge's labels in
// step with those leases.
//
// # Who decides
//
// The store decides and labels follow, because no forge can compare and swap a
// label. A claim is one transaction that picks an issue from the ready queue,
// grants the lease, logs the event and notes what the forge should show. It makes
// no forge call. The mirror keeps the store's copy of the issues fresh, and the
// outbox brings the forge to the wanted state. Both, and the expiry of leases,
// are the work of [ForgeWorkCoordinator.Run].
//
// Where the forge has a budget, the outbox goes by urgency: see urgency.go.
//
// # What a lease promises
//
//   - Among the hubs that share a database an issue has at most one live lease.
//     A unique index backs this.
//   - A lease belongs to its unguessable id together with the caller that claimed it.
//   - An ended lease never revives. Whoever tells a holder that its lease is over
//     has first committed the ending.
//   - Time is the database's. A call that names a lease renews it, up to its
//     maximum life. A lease that was live when every hub stopped gets one more
//     period to renew.
//
// # Reviews
//
// A review is a lease like any other, on an issue that is in review and pinned to one commit.
// The merge queue offers the head, and whatever moves it or takes the issue out of review ends
// the lease. A verdict, its posts on the forge and the return of the work are one transaction.
//
// # Brakes
//
// A pause, a spent day and max_open_prs are read from the store in the claim's own
// transaction, so they hold on every hub at once. They stop claims and nothing else.
// Only an issue's own budget ends a live lease. A lease's usage is the largest total
// that its holder has reported, so no report counts twice.
//
// # Telling a person's change from the hub's own lag
//
// After a completion the forge still shows status:queued until the outbox
// delivers, and a read begun before a write may end after it. Neither may requeue
// an issue or end a lease. So each issue has four sets of status labels:
//
//   - seen: what the forge last showed, with the hub's confirmed writes applied.
//   - unconfirmed: the labels of a write that is under way or whose outcome is unknown.
//   - inFlight: additions and removals that have had no reply, and may yet land in the next minutes.
//   - want: what the forge should show.
//
// and these invariants hold:
//
//  1. A person's change is a difference between seen and what the forge shows now,
//     outside unconfirmed and inFlight. A difference from want is only lag.
//  2. The outbox commits unconfirmed before it writes, and moves a label from unconfirmed to
//     seen only once the forge has confirmed the write or been read again.
//  3. An issue's revision grows with each change to seen or unconfirmed. A read is
//     applied only if the revision is still what it was before the read began, so
//     no read is applied out of order with a write or another read.
//  4. A page of a scan is of unknown age. It can change the status of an issue
//     only if the hub has never written to that issue and the page is newer than
//     the stored copy. Any other difference is a reason to read the issue again.
//  5. The outbox reads before it writes, applies 1 to what it read, and then writes
//     only the difference, and only the hub's own five labels.
//  6. A status:claimed that is not the hub's own is shown and never taken.
//
// A change that leaves no difference cannot be seen: a person who removes and adds
// the same label between two reads has changed nothing. Nor can a change to the
// very label whose write has an unknown outcome. The hub's own intent then stands.
//
// # Locks
//
// A transaction that changes an issue, its lease or its outbox rows first locks
// the row, with lockIssue. No transaction stays open across a forge call.
// Of the hubs on one database only the one that package leader elects runs the
// background jobs.
//
// A leader may be paused at any point and wake after another has taken over. So its
// transactions that act on what it learnt earlier end by checking the lead, and it
// checks again before each forge write. The rest, such as expiry, decide from rows
// that they have locked, or are held to invariant 3, and are safe on any hub. No
// check can stop the one write to an issue that is already on its way: see inflight.go.
package coordinator
