package gateway

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/leasehub/leasehub/internal/api"
	"github.com/leasehub/leasehub/internal/code/worktree"
)

// The programs that speak git's protocol, as a client names them.
const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

// start runs one of them on a view. Git's http-backend would be one more process, which only starts it.
func (s *session) start(ctx context.Context, view *worktree.View, service string, body io.Reader, options ...string) (io.ReadCloser, error) {
	repo := view.Repo
	repo.Env = append(slices.Clip(repo.Env), "GIT_PROTOCOL="+s.r.Header.Get("Git-Protocol"))
	return repo.Pipe(ctx, body, slices.Concat([]string{strings.TrimPrefix(service, "git-"), "--stateless-rpc"}, options, []string{"."})...)
}

// relay answers a request that changes nothing: one for a service's refs, or a fetch.
func (s *session) relay(ctx context.Context) error {
	service, kind, preamble, options := uploadPack, "result", "", []string(nil)
	if s.r.Method == http.MethodGet {
		service, kind, options = s.r.URL.Query().Get("service"), "advertisement", []string{"--advertise-refs"}
		if service == uploadPack && slices.Contains(strings.Split(s.r.Header.Get("Git-Protocol"), ":"), "version=2") {
			return s.greet(ctx)
		}
		preamble = packet("# service="+service+"\n") + "0000"
	}
	body, err := s.requestBody()
	if err != nil {
		return err
	}
	view, err := s.view(ctx, service)
	if err != nil {
		return err
	}
	defer view.Close()
	output, err := s.start(ctx, view, service, body, options...)
	if err != nil {
		return err
	}
	defer output.Close()

	// Git may still be reading the request, and its progress lines keep a proxy patient.
	control := http.NewResponseController(s.w)
	_ = control.EnableFullDuplex()
	s.setHeaders(service, kind)
	// If the reply breaks off, git's own protocol says so.
	_, _ = io.Copy(flusher{s.w, control}, io.MultiReader(strings.NewReader(preamble), output))
	return nil
}

// greet opens a fetch in version 2 of the protocol. That lists no refs, only what git can
// do, and so git is asked once.
func (s *session) greet(ctx context.Context) error {
	if s.capabilities.Load() == nil {
		view, err := s.view(ctx, uploadPack)
		if err != nil {
			return err
		}
		defer view.Close()
		output, err := s.start(ctx, view, uploadPack, nil, "--advertise-refs")
		if err != nil {
			return err
		}
		defer output.Close()
		capabilities, err := io.ReadAll(output)
		if err != nil {
			return err
		}
		s.capabilities.Store(&capabilities)
	}
	s.setHeaders(uploadPack, "advertisement")
	_, _ = s.w.Write(*s.capabilities.Load()) // It fails only if git has left.
	return nil
}

func (s *session) setHeaders(service, kind string) {
	s.w.Header().Set("Content-Type", "application/x-"+service+"-"+kind)
	s.w.Header().Set("Cache-Control", "no-cache, max-age=0, must-revalidate")
}

// maxFetchRequest bounds what a fetch may send, as git's own http.maxRequestBuffer does.
const maxFetchRequest = 10 << 20

// requestBody is nil for a request that has none. Git compresses a long list of commits.
func (s *session) requestBody() (body io.Reader, err error) {
	if s.r.Method == http.MethodGet {
		return nil, nil
	}
	if body = s.r.Body; strings.HasSuffix(s.r.Header.Get("Content-Encoding"), "gzip") {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, api.Invalid("the request is not the gzip that it says it is")
		}
	}
	return io.LimitReader(body, maxFetchRequest), nil
}

type flusher struct {
	w       io.Writer
	control *http.ResponseController
}

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = f.control.Flush()
	}
	return n, err
}
