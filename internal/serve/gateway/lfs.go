package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/lfs"
	"github.com/leasehub/leasehub/internal/disk"
	"github.com/leasehub/leasehub/internal/serve/refusal"
)

const (
	lfsPath       = "/info/lfs/"
	maxBatchBytes = 1 << 20
)

// serveLFS answers git-lfs from the hub's own store, so that no address or header of the forge's reaches an agent.
func (s *session) serveLFS(ctx context.Context) {
	var o lfs.Object
	name, size, _ := strings.Cut(strings.TrimPrefix(s.path, lfsPath+"objects/"), "/")
	o.ID = name
	o.Size, _ = strconv.ParseInt(size, 10, 64)
	var err error
	switch {
	case name == "batch" && s.r.Method == http.MethodPost:
		err = s.batch(ctx)
	case o.Valid() && s.r.Method == http.MethodGet:
		err = s.download(ctx, o)
	case o.Valid() && s.r.Method == http.MethodPut:
		err = s.upload(ctx, o)
	default:
		s.replyLFS(http.StatusNotImplemented, lfs.Reply{Message: "The hub carries LFS objects, but has no locks."})
	}
	if err != nil {
		refused := s.explain(err)
		s.replyLFS(refusal.Status(refused.Code), lfs.Reply{Message: refused.Error()})
	}
}

func (s *session) replyLFS(status int, reply lfs.Reply) {
	s.w.Header().Set("Content-Type", lfs.MediaType)
	api.AdviseRetry(s.w, status)
	s.w.WriteHeader(status)
	_ = json.NewEncoder(s.w).Encode(reply) // Git-lfs has left.
}

func (s *session) batch(ctx context.Context) error {
	var request lfs.Request
	err := json.NewDecoder(io.LimitReader(s.r.Body, maxBatchBytes)).Decode(&request)
	if err != nil || slices.ContainsFunc(request.Objects, func(o lfs.Object) bool { return !o.Valid() }) {
		return api.Invalid("this is not a batch of LFS objects that the hub can read")
	}
	store, absent := s.repo.Copy.LFS(), false
	switch request.Operation {
	case lfs.Upload:
		if err := s.mayUpload(ctx, store.Lacks(request.Objects)...); err != nil {
			return err
		}
	case lfs.Download:
		// What takes longer, or has failed for now, is waited for when it is downloaded.
		briefly, cancel := s.Publish.Briefly(ctx, s.project.Key)
		defer cancel()
		err := s.repo.Copy.FetchLFS(briefly, s.repo, request.Objects)
		if absent = err == nil; forge.Permanent(err) {
			return api.FromForge(err)
		}
	default:
		return api.Invalid("the operation must be download or upload")
	}

	reply := lfs.Reply{Objects: []lfs.Transfer{}}
	for _, o := range request.Objects {
		t := lfs.Transfer{Object: o}
		switch has := store.Has(o); {
		case absent && !has:
			t.Error = &lfs.Failure{Code: http.StatusNotFound, Message: errNoObject.Message}
		case request.Operation == lfs.Download || !has:
			t.Actions = map[string]lfs.Action{request.Operation: s.actionFor(o)}
		}
		reply.Objects = append(reply.Objects, t)
	}
	s.replyLFS(http.StatusOK, reply)
	return nil
}

// actionFor repeats the request's own credentials, since git-lfs would not know the lease's id at this address.
func (s *session) actionFor(o lfs.Object) lfs.Action {
	return lfs.Action{
		Href:   fmt.Sprintf("%s%s%s/%d", Address(cmp.Or(s.Config.RunsURL, s.Config.PublicURL), s.r), strings.TrimSuffix(s.r.URL.EscapedPath(), "batch"), o.ID, o.Size),
		Header: map[string]string{"Authorization": s.r.Header.Get("Authorization")},
	}
}

var errNoObject = api.NewError(api.NotFound, "neither the hub nor the forge has this LFS object", "Have whoever committed it push it")

func (s *session) download(ctx context.Context, o lfs.Object) error {
	if err := s.repo.Copy.FetchLFS(ctx, s.repo, []lfs.Object{o}); err != nil {
		return api.FromForge(err)
	}
	if !s.repo.Copy.LFS().Has(o) {
		return errNoObject
	}
	s.w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeFile(s.w, s.r, s.repo.Copy.LFS().Path(o))
	return nil
}

func (s *session) upload(ctx context.Context, o lfs.Object) error {
	if err := s.mayUpload(ctx, o); err != nil {
		return err
	}
	err := s.Disk.Guard(ctx, func(ctx context.Context) error { return s.repo.Copy.LFS().Put(ctx, o, s.r.Body) })
	switch {
	case errors.Is(err, lfs.ErrMismatch):
		return api.Invalid("%v", lfs.ErrMismatch)
	case errors.Is(err, disk.ErrFull):
		return api.NoRoom(err)
	}
	return err
}

// mayUpload holds an upload to the rules of a push.
func (s *session) mayUpload(ctx context.Context, objects ...lfs.Object) error {
	if err := s.CheckRoom(); err != nil {
		return err
	}
	if s.inSubmodule {
		return errReadOnly
	}
	if _, err := s.Publish.Hold(ctx, s.caller, s.project, s.leaseID); err != nil {
		return err
	}
	left := s.Config.MaxPush
	for _, o := range objects {
		if left -= o.Size; left < 0 {
			return s.tooLarge()
		}
	}
	return nil
}

// checkPointers refuses a commit whose LFS objects were left behind, as by git push --no-verify.
// While the forge does not answer, it is taken to have them.
func (s *session) checkPointers(ctx context.Context, commit string) error {
	objects, err := s.repo.Copy.NewLFS(ctx, commit)
	if len(objects) == 0 {
		return err
	}
	ctx, cancel := s.Publish.Briefly(ctx, s.project.Key)
	defer cancel()
	answered := s.repo.Copy.FetchLFS(ctx, s.repo, objects) == nil
	if lacking := s.repo.Copy.LFS().Lacks(objects); answered && len(lacking) > 0 {
		return api.NewError(api.InvalidArgument, "the LFS object "+lacking[0].ID+" has not been uploaded", "Run git lfs push origin HEAD, and push again")
	}
	return nil
}
