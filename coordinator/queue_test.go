package coordinator

import (
	"strings"
	"testing"
	"time"

	"github.com/leasehub/leasehub/config"
	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/testing/forgetest"
	"github.com/leasehub/leasehub/projects"
	"github.com/leasehub/leasehub/store"
)

func TestIssuesGoOutByPriorityThenAge(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		for _, labels := range [][]string{{"priority:low"}, {"priority:medium"}, {"Priority: High"}, nil, {"priority/critical"}, {"priority::high"}} {
			w.open("", append(labels, queued)...)
		}
		w.sync()
		equal(w, "order", w.drain(worker, WorkRequestOptions{}), []int{5, 3, 6, 2, 4, 1})
	})
}

func TestALowPriorityDoesNotStarve(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.open("", queued, "priority:low")
		w.sync()
		w.exec(`UPDATE ready_queue SET place = place - $1`, (8 * 24 * time.Hour).Milliseconds())
		w.open("", queued)
		w.open("", queued, "priority:high")
		w.sync()
		equal(w, "order", w.drain(worker, WorkRequestOptions{}), []int{3, 1, 2})
	})
}

func TestFiltersNarrowTheQueue(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.open("", queued, "Bug")
		w.open("", queued, "bug", "area/ui")
		w.open("", queued, "complexity: small", "priority:high")
		w.open("", queued, "complexity: small")
		w.sync()
		equal(w, "unknown label", w.drain(worker, WorkRequestOptions{Labels: []string{"typo"}}), nil)
		equal(w, "two labels", w.drain(worker, WorkRequestOptions{Labels: []string{"BUG", "area:ui", queued}}), []int{2})
		equal(w, "priority and complexity", w.drain(worker, WorkRequestOptions{Priority: "medium", Complexity: "Small"}), []int{4})
		_, err := w.RequestWork(w.Context(), worker, WorkRequestOptions{Priority: "urgent"})
		w.refused(err, InvalidArgument, "critical, high")
	})
}

func TestThePhaseDecidesWhatIsHandedOut(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		for _, label := range []string{"agent:docs", "agent:code-gen", "agent:human", "bug", "agent:deploy"} {
			w.open("", queued, label)
		}
		w.sync()
		for _, step := range []struct {
			phase config.Phase
			want  []int
		}{{config.Inactive, nil}, {config.Research, []int{1, 4}}, {config.Design, []int{2}}, {config.Development, []int{5}}} {
			w.ok(w.registry.SetPhase(w.Context(), w.project.Name, step.phase))
			equal(w, string(step.phase), w.drain(worker, WorkRequestOptions{}), step.want)
		}
		equal(w, "backlog", w.noWork().Backlog, Backlog{Claimed: 4, Phase: 1})
		_, err := w.ClaimIssue(w.Context(), worker, "", 3, ClaimOptions{})
		w.refused(err, NotReady, "agent:human")
	})
}

func TestAWaitingRequestGetsWorkAsSoonAsItIsReady(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		_, leaseID := w.leased()
		got := make(chan *ClaimResult)
		go func() { got <- must(w.RequestWork(w.Context(), worker, WorkRequestOptions{Wait: time.Hour})) }()
		w.noWork()
		w.ok(w.release(leaseID))
		equal(w, "what the releaser left", (<-got).Earlier[0].Message, "cannot finish")
	})
}

func TestACallerReachesOnlyItsProjects(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		repos := []*forgetest.Repo{forgetest.New(w, config.Local, w.db), forgetest.New(w, config.Local, w.db)}
		w.open("", queued, "priority:critical")
		w.sync()
		repos[0].Open(w, queued)
		repos[1].Open(w)
		repos[1].Open(w, queued, "priority:high")
		limited := worker
		for _, repo := range repos {
			w.ok(w.poll(w.Context(), w.register(repo)))
			limited.Projects = append(limited.Projects, repo.Config.Name)
		}

		_, hidden := w.GetIssue(w.Context(), limited, w.project.Name, 1)
		_, unknown := w.GetIssue(w.Context(), limited, "nowhere", 1)
		w.refused(hidden, NotFound, strings.Replace(unknown.Error(), "nowhere", w.project.Name, 1))
		_, err := w.CreateIssue(w.Context(), limited, "", forge.NewIssue{Title: "Where?"}, false)
		w.refused(err, InvalidArgument, repos[1].Config.Name)
		equal(w, "across its projects, by priority", w.drain(limited, WorkRequestOptions{}), []int{2, 1})
		equal(w, "what is left", w.take().Project, w.project.Name)
	})
}

func TestAProjectThatLeftTheRegistryIsPassedOver(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		w.open("", queued, "priority:critical")
		w.sync()
		w = newWorld(w.T, w.db, forgetest.New(w, config.Local, w.db))
		w.register(forgetest.New(w, config.Local, w.db))
		w.open("", queued)
		w.sync()
		equal(w, "project", w.take().Project, w.project.Name)
		w.noWork()
	})
}

func TestAClaimIsAnIndexedPick(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		for _, project := range []projects.Key{"", w.project.Key} {
			plan := must(store.Update(w.Context(), w.db, func(tx *store.Tx) ([]string, error) {
				s := search{projects: w.registry.List(), facets: []string{"bug", "ui"}}
				if project != "" {
					s.reach = reach{project, unguarded}
				}
				if _, err := w.pick(tx, s); err != nil { // For its hints to the planner, which has no statistics.
					return nil, err
				}
				query, args := s.pickQuery(tx.Dialect(), project, tx.Dialect().LockFree("i"))
				if tx.Dialect().Lock("i") != "" {
					return store.All(tx, store.Column[string], `EXPLAIN `+query, args...)
				}
				return store.All(tx, func(row store.Row) (step string, err error) {
					return step, row.Scan(new(int), new(int), new(int), &step)
				}, `EXPLAIN QUERY PLAN `+query, args...)
			}))
			if steps := strings.Join(plan, "\n"); !strings.Contains(steps, "ready_queue_") || strings.Contains(steps, "TEMP B-TREE") || strings.Contains(steps, "Sort") || strings.Contains(strings.ReplaceAll(steps, "SCAN pauses", ""), "SCAN ") {
				w.Errorf("the pick in project %q scans or sorts:\n%s", project, steps)
			}
		}
	})
}

func TestAStatusCanBeRemovedBeforeTheForgeShowsIt(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		number := w.open("", "bug")
		w.sync()
		must(w.QueueIssues(w.Context(), manager, "", []int{number}))
		must(w.UpdateIssue(w.Context(), manager, "", number, IssueUpdate{RemoveLabels: []string{queued}}))
		w.noWork()
		w.flush()
		w.wantLabels(number, "bug")
	})
}

func TestOnlyAManagerFeedsTheQueue(t *testing.T) {
	each(t, forgetest.Kinds, func(w *world) {
		for _, label := range []string{"Status/Queued", "priority: critical"} {
			_, err := w.CreateIssue(w.Context(), worker, "", forge.NewIssue{Title: "More", Labels: []string{label}}, false)
			w.refused(err, Forbidden, "workers_may_queue")
		}
		_, err := w.CreateIssue(w.Context(), worker, "", forge.NewIssue{Title: "More"}, true)
		w.refused(err, Forbidden, "workers_may_queue")
		_, err = w.QueueIssues(w.Context(), worker, "", []int{1})
		w.refused(err, Forbidden, "manager")

		must(w.CreateIssue(w.Context(), worker, "", forge.NewIssue{Title: "Found", Labels: []string{"later"}}, false))
		w.open("", "later", "status:needs-qc")
		w.repo.Close(w, w.open(""))
		w.sync()
		equal(w, "by label", must(w.QueueLabelled(w.Context(), manager, "", "Later")).Queued, []int{1})
		byNumber := must(w.QueueIssues(w.Context(), manager, "", []int{2, 3, 99}))
		equal(w, "by number", byNumber.Queued, []int{2})
		equal(w, "skipped", len(byNumber.Skipped), 2)
		w.flush()
		w.wantLabels(2, "later", queued)
		equal(w, "queue", w.drain(worker, WorkRequestOptions{}), []int{1, 2})
	})
}

func TestQueueingLeavesOtherPeoplesStatusesAlone(t *testing.T) {
	each(t, onlyLocal, func(w *world) {
		number := w.open("", "later")
		w.sync()
		w.relabel(number, "+status:on-hold") // No poll has seen this.
		equal(w, "by label", must(w.QueueLabelled(w.Context(), manager, "", "later")).Queued, nil)
		equal(w, "by number", must(w.QueueIssues(w.Context(), manager, "", []int{w.open("", "status:in progress")})).Queued, nil)
	})
}
