package lfs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/git"
)

// batchSize is as many objects as GitHub takes in one request.
const batchSize = 100

// Fetch gets objects from a repository, and leaves out those that it does not have.
func (s Store) Fetch(ctx context.Context, from forge.Origin, objects []Object) error {
	if filepath.IsAbs(from.URL) {
		theirs, err := StoreOf(ctx, from.URL)
		if err != nil {
			return err
		}
		return theirs.CopyTo(ctx, s, objects)
	}
	c := newClient(from)
	return c.each(ctx, Download, objects, func(t Transfer) error {
		if t.Error != nil && (t.Error.Code == http.StatusNotFound || t.Error.Code == http.StatusGone) {
			return nil
		} else if t.Error != nil {
			return failure(t.Error.Code, t.Error.Message)
		}
		content, err := c.do(ctx, http.MethodGet, t.Actions[Download], nil)
		if err != nil {
			return err
		}
		defer content.Close()
		if err := s.Put(ctx, t.Object, content); err != nil {
			return fmt.Errorf("%w: fetching the LFS object %.10s: %w", forge.ErrUnavailable, t.ID, err)
		}
		return nil
	})
}

// Send gives a repository those of some objects that the store has. It must name no
// others: Gitea would add them from any repository that the credential can read.
func (s Store) Send(ctx context.Context, to forge.Origin, objects []Object) error {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return !s.Has(o) })
	if filepath.IsAbs(to.URL) {
		theirs, err := StoreOf(ctx, to.URL)
		if err != nil {
			return err
		}
		return s.CopyTo(ctx, theirs, objects)
	}
	c := newClient(to)
	return c.each(ctx, Upload, objects, func(t Transfer) error {
		if t.Error != nil {
			return failure(t.Error.Code, t.Error.Message)
		}
		upload, wanted := t.Actions[Upload]
		if !wanted {
			return nil
		}
		file, err := os.Open(s.Path(t.Object))
		if err != nil {
			return err
		}
		defer file.Close()
		reply, err := c.do(ctx, http.MethodPut, upload, io.NewSectionReader(file, 0, t.Size))
		if verify, asked := t.Actions["verify"]; asked && err == nil {
			_ = reply.Close()
			reply, err = post(ctx, c, verify, t.Object)
		}
		if err != nil {
			return err
		}
		return reply.Close()
	})
}

// StoreOf returns the store of a repository on this machine.
func StoreOf(ctx context.Context, dir string) (Store, error) {
	out, err := git.Repo{Dir: dir}.Output(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	return Store(filepath.Join(strings.TrimSuffix(string(out), "\n"), "lfs")), err
}

// each asks the forge about some objects, and calls transfer with its answer for each.
func (c client) each(ctx context.Context, operation string, objects []Object, transfer func(Transfer) error) error {
	for batch := range slices.Chunk(objects, batchSize) {
		body, err := post(ctx, c, Action{Href: c.endpoint + "/objects/batch"}, Request{operation, batch})
		if err != nil {
			return err
		}
		var reply Reply
		if err := errors.Join(json.NewDecoder(io.LimitReader(body, 8<<20)).Decode(&reply), body.Close()); err != nil {
			return fmt.Errorf("%w: reading its answer about LFS objects: %w", forge.ErrUnavailable, err)
		}
		for _, o := range batch {
			t := Transfer{Error: &Failure{http.StatusBadGateway, "it left an object out of its answer"}}
			if i := slices.IndexFunc(reply.Objects, func(t Transfer) bool { return t.ID == o.ID }); i >= 0 {
				t = reply.Objects[i]
			}
			t.Object = o
			if err := transfer(t); err != nil {
				return cmp.Or(ctx.Err(), err)
			}
		}
	}
	return nil
}

func post[Body Request | Object](ctx context.Context, c client, to Action, body Body) (io.ReadCloser, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return c.do(ctx, http.MethodPost, to, io.NewSectionReader(bytes.NewReader(encoded), 0, int64(len(encoded))))
}
