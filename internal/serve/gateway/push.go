package gateway

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/publish"
)

// drainTimeout bounds the reading of a refused push. Git hears no reply until it has sent all.
const drainTimeout = 30 * time.Second

func (s *session) push(ctx context.Context) error {
	var read bytes.Buffer
	request, err := readPush(io.TeeReader(io.LimitReader(s.r.Body, maxCommandBytes), &read))
	if err != nil {
		return api.NewError(api.InvalidArgument, "this is not a push that the hub can read: "+err.Error(), "Push one branch, with stock git")
	}
	s.w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	if len(request.updates) == 0 { // Git probes before a large push.
		return nil
	}

	h, err := s.Publish.Hold(ctx, s.caller, s.project, s.leaseID)
	if err == nil {
		err = checkUpdates(h, request.updates)
	}
	var own *reply
	if err == nil {
		own, err = s.receive(ctx, h, request.updates[0], io.MultiReader(&read, s.r.Body))
	}
	_ = http.NewResponseController(s.w).SetReadDeadline(time.Now().Add(drainTimeout))
	_, _ = io.Copy(io.Discard, s.r.Body)
	_ = http.NewResponseController(s.w).SetReadDeadline(time.Time{})

	switch {
	case err != nil:
		request.report(s.w, s.explain(err).Error())
	case own != nil:
		s.send(own)
	default:
		// The push stands whether or not these can be told.
		b, _ := s.Publish.Await(ctx, h.ProjectKey, h.IssueNumber)
		overlaps, _ := s.Coordinator.Overlaps(ctx, h.LeaseInfo)
		remarks := []string{b.Describe()}
		for _, o := range overlaps {
			remarks = append(remarks, "Overlap: the unlanded issue "+o.String()+" changes the same paths.")
		}
		request.report(s.w, "", remarks...)
	}
	return nil
}

// checkUpdates admits one change to the lease's branch, and nothing beside it.
func checkUpdates(h publish.Holder, updates []update) error {
	for _, u := range updates {
		branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
		if !isBranch || len(updates) > 1 {
			branch = ""
		}
		if err := h.MayMove(branch); err != nil {
			return err
		}
		if u.commit == "" {
			return api.NewError(api.Forbidden, "an issue's branch cannot be deleted", "Force-push over it to start again")
		}
	}
	return nil
}

// receive lets git take the push into a view, and then has its commit accepted. If git
// itself has refused it, that reply is returned.
func (s *session) receive(ctx context.Context, h publish.Holder, u update, body io.Reader) (*reply, error) {
	if s.r.ContentLength > s.Config.MaxPush {
		return nil, s.tooLarge()
	}
	view, err := s.view(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	limited := &io.LimitedReader{R: body, N: s.Config.MaxPush + 1}
	r, err := s.backend(ctx, view, limited)
	if err != nil {
		return nil, err
	}
	said, _ := io.ReadAll(r.Reader) // If git has failed, the view's branch has not moved.
	if _ = r.Close(); limited.N == 0 {
		return nil, s.tooLarge()
	}
	if taken, err := view.Take(ctx, h.Branch, u.commit); err != nil {
		return nil, err
	} else if r.Reader = bytes.NewReader(said); !taken {
		return r, nil
	}
	if err := s.checkPointers(ctx, u.commit); err != nil {
		return nil, err
	}
	return nil, s.Publish.Accept(ctx, h, u.old, u.commit)
}

func (s *session) tooLarge() error {
	return api.NewError(api.InvalidArgument, fmt.Sprintf("the push is over the limit of %d KB", s.Config.MaxPush>>10), "Leave the large files out, or push fewer commits at once")
}
