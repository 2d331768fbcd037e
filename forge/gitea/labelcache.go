package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

const newLabelColor = "#ededed"

// A labelList holds the repository's labels, then the organisation's.
type labelList []*sdk.Label

// find prefers the exact spelling to one in another letter case.
func (l labelList) find(name string) (id int64, ok bool) {
	for _, label := range l {
		if label.Name == name {
			return label.ID, true
		}
		if !ok && strings.EqualFold(label.Name, name) {
			id, ok = label.ID, true
		}
	}
	return id, ok
}

// labelCache remembers the labels' ids, which is how the SDK names them.
type labelCache struct {
	// known is nil when it must be loaded. A list is never changed once stored.
	known atomic.Pointer[labelList]

	// creating is held from finding a label missing until it exists, because
	// Gitea would create the same name twice.
	creating chan struct{}
}

func (l *labelCache) find(name string) (id int64, ok bool) {
	if known := l.known.Load(); known != nil {
		return known.find(name)
	}
	return 0, false
}

// forgetRenamed empties the cache if it has one of the labels under another name.
func (l *labelCache) forgetRenamed(labels []*sdk.Label) {
	known := l.known.Load()
	if known == nil {
		return
	}
	for _, label := range labels {
		if slices.ContainsFunc(*known, func(k *sdk.Label) bool { return k.ID == label.ID && k.Name != label.Name }) {
			l.known.CompareAndSwap(known, nil)
		}
	}
}

// recentLabels has the labels that issues carried when one was last added. A change of status
// adds one and removes another at once, and need not read the issue between the two.
type recentLabels [16]atomic.Pointer[carried]

type carried struct {
	number int
	labels labelList
	at     time.Time
}

func (r *recentLabels) put(number int, labels labelList) {
	r[uint(number)%uint(len(r))].Store(&carried{number, labels, time.Now()})
}

// take returns an issue's labels once, and only if they were seen a moment ago.
func (r *recentLabels) take(number int) labelList {
	const moment = 250 * time.Millisecond
	if last := r[uint(number)%uint(len(r))].Swap(nil); last != nil && last.number == number && time.Since(last.at) < moment {
		return last.labels
	}
	return nil
}

// labelID returns the id last known for a name, creating the label if need be.
func (c *Client) labelID(ctx context.Context, name string) (int64, error) {
	if id, ok := c.labels.find(name); ok {
		return id, nil
	}
	select {
	case c.labels.creating <- struct{}{}:
		defer func() { <-c.labels.creating }()
	case <-ctx.Done():
		return 0, fmt.Errorf("%w: %w", forge.ErrUnavailable, ctx.Err())
	}
	if id, ok := c.labels.find(name); ok {
		return id, nil
	}
	labels, err := c.loadLabels(ctx)
	if err != nil {
		return 0, err
	}
	if id, ok := labels.find(name); ok {
		return id, nil
	}
	created, err := call(ctx, c, rest.Write, func(api *sdk.Client) (*sdk.Label, *sdk.Response, error) {
		return api.CreateLabel(c.owner, c.repo, sdk.CreateLabelOption{Name: name, Color: newLabelColor})
	})
	if err != nil {
		return 0, err
	}
	c.labels.known.Store(new(append(slices.Clip(labels), created)))
	return created.ID, nil
}

// currentLabelIDs is labelID on a fresh cache, for a write that cannot be
// repeated if an id proves stale.
func (c *Client) currentLabelIDs(ctx context.Context, names []string) ([]int64, error) {
	if len(names) == 0 {
		return nil, nil
	}
	for _, name := range names {
		if err := rest.CheckText("label", name); err != nil {
			return nil, err
		}
	}
	if _, err := c.loadLabels(ctx); err != nil {
		return nil, err
	}
	var ids []int64
	for _, name := range names {
		id, err := c.labelID(ctx, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// loadLabels reads every label that an issue can carry, and fills the cache.
func (c *Client) loadLabels(ctx context.Context) (labelList, error) {
	unpaged := sdk.ListOptions{Page: -1}
	labels, err := call(ctx, c, rest.Read, func(api *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
		return api.ListRepoLabels(c.owner, c.repo, sdk.ListLabelsOptions{ListOptions: unpaged})
	})
	if err != nil {
		return nil, err
	}
	shared, err := call(ctx, c, rest.Read, func(api *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
		return api.ListOrgLabels(c.owner, sdk.ListOrgLabelsOptions{ListOptions: unpaged})
	})
	// A 404 means that the owner is a user, and a 403 that the token may not look.
	if status := rest.Status(err); err != nil && status != http.StatusNotFound && status != http.StatusForbidden {
		return nil, err
	}
	all := labelList(slices.Concat(labels, shared))
	c.labels.known.Store(&all)
	return all, nil
}
