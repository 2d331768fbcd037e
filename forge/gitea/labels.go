package gitea

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/forge/internal/rest"
)

// ListLabels implements [forge.IssueTracker]. It includes the organisation's
// labels if the token may list them.
func (c *Client) ListLabels(ctx context.Context) ([]string, error) {
	labels, err := c.loadLabels(ctx)
	return labelNames(labels), err
}

// AddLabel implements [forge.IssueTracker].
func (c *Client) AddLabel(ctx context.Context, number int, name string) error {
	if err := rest.CheckText("label", name); err != nil {
		return err
	}
	// A second try is safe, as the first is known to have had no effect.
	for range 2 {
		id, err := c.labelID(ctx, name)
		if err != nil {
			return err
		}
		if attached, err := c.attach(ctx, number, id, name); attached || err != nil {
			return err
		}
		c.labels.known.Store(nil)
	}
	return fmt.Errorf("%w: Gitea did not put the label %q on %s", forge.ErrRejected, name, c.ref(number))
}

// attach adds a label by id and reports whether that gave the issue the name.
// Gitea answers 200 either way, though the label may have been deleted or
// renamed since its id was learnt.
func (c *Client) attach(ctx context.Context, number int, id int64, name string) (bool, error) {
	labels, err := call(ctx, c, rest.Write, func(api *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
		return api.AddIssueLabels(c.owner, c.repo, int64(number), sdk.IssueLabelsOption{Labels: []int64{id}})
	})
	if err != nil {
		return false, c.explain(ctx, number, err)
	}
	i := slices.IndexFunc(labels, func(label *sdk.Label) bool { return label.ID == id })
	if i < 0 {
		return false, nil
	}
	if !strings.EqualFold(labels[i].Name, name) {
		return false, c.detach(ctx, number, id)
	}
	c.attached.put(number, labels)
	return true, nil
}

// RemoveLabel implements [forge.IssueTracker].
//
// It takes the ids from the issue itself, because removing a wrong one succeeds
// silently: the cache cannot know which of several namesakes the issue carries.
func (c *Client) RemoveLabel(ctx context.Context, number int, name string) error {
	labels := c.attached.take(number)
	if _, found := labels.find(name); !found {
		issue, err := c.issueOrPull(ctx, c.ref(number))
		if err != nil {
			return err
		}
		labels = issue.Labels
	}
	for _, label := range labels {
		if strings.EqualFold(label.Name, name) {
			if err := c.detach(ctx, number, label.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Client) detach(ctx context.Context, number int, id int64) error {
	_, err := call(ctx, c, rest.Write, func(api *sdk.Client) (struct{}, *sdk.Response, error) {
		resp, err := api.DeleteIssueLabel(c.owner, c.repo, int64(number), id)
		return struct{}{}, resp, err
	})
	return c.explain(ctx, number, err)
}
