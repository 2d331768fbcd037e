package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/publish"
	"github.com/leasehub/leasehub/internal/disk"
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
		err = cmp.Or(checkUpdates(h, request.updates), s.CheckRoom())
	}
	var remarks []string
	var own []byte
	if err == nil {
		own, err = s.receive(ctx, h, request.updates[0], io.MultiReader(&read, s.r.Body))
	}
	if err == nil && own == nil {
		remarks, err = s.accept(ctx, h, request.updates[0])
	}
	_ = http.NewResponseController(s.w).SetReadDeadline(time.Now().Add(drainTimeout))
	_, _ = io.Copy(io.Discard, s.r.Body)
	_ = http.NewResponseController(s.w).SetReadDeadline(time.Time{})

	switch {
	case err != nil:
		request.report(s.w, s.explain(err).Error())
	case own != nil:
		_, _ = s.w.Write(own) // It fails only if git has left.
	default:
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

// receive lets git take the push into a view. If git itself has refused it, that reply is returned.
func (s *session) receive(ctx context.Context, h publish.Holder, u update, body io.Reader) (refusal []byte, err error) {
	if s.r.ContentLength > s.Config.MaxPush {
		return nil, s.tooLarge()
	}
	view, err := s.view(ctx, receivePack)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	limited := &io.LimitedReader{R: body, N: s.Config.MaxPush + 1}
	var said []byte
	moved, err := view.Receive(ctx, h.Branch, u.commit, func(ctx context.Context) error {
		output, err := s.start(ctx, view, receivePack, disk.ReaderUntil(ctx, limited))
		if err != nil {
			return err
		}
		said, _ = io.ReadAll(output) // If git has failed, the view's branch has not moved.
		if err := cmp.Or(output.Close(), context.Cause(ctx)); err != nil || !disk.SaysNoSpace(string(said)) {
			return err
		}
		return disk.ErrFull
	})
	switch {
	case limited.N == 0:
		return nil, s.tooLarge()
	case errors.Is(err, disk.ErrFull):
		return nil, api.NoRoom(err)
	case moved || err != nil:
		return nil, err
	}
	return said, nil
}

// accept has a received commit accepted, and returns what git is to print of it.
func (s *session) accept(ctx context.Context, h publish.Holder, u update) (remarks []string, err error) {
	if err := s.checkPointers(ctx, u.commit); err != nil {
		return nil, err
	}
	standing, err := s.Publish.AcceptPush(ctx, h, u.old, u.commit)
	if err != nil {
		return nil, err
	}
	remarks = []string{standing}
	overlaps, _ := s.Coordinator.Overlaps(ctx, h.LeaseInfo) // The push stands whether or not these can be told.
	for _, o := range overlaps {
		remarks = append(remarks, "Overlap: the unlanded issue "+o.String()+" changes the same paths.")
	}
	return remarks, nil
}

func (s *session) tooLarge() error {
	return api.NewError(api.InvalidArgument, fmt.Sprintf("the push is over the limit of %d KB", s.Config.MaxPush>>10), "Leave the large files out, or push fewer commits at once")
}
