package rest

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/leasehub/leasehub/forge"
)

// streamTimeout bounds the download of one file or diff.
const streamTimeout = 10 * time.Minute

// NewStreamClient is like NewClient for replies that are read piece by piece. A
// success must begin within Timeout, and may be of any size.
func NewStreamClient() *http.Client {
	transport := newTransport()
	transport.ResponseHeaderTimeout = Timeout
	client := NewClient(bounded{next: transport, failuresOnly: true})
	client.Timeout = streamTimeout
	return client
}

// Stream makes a body that breaks off fail with ErrUnavailable.
func Stream(body io.ReadCloser) io.ReadCloser { return stream{body} }

type stream struct{ io.ReadCloser }

func (s stream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare io.EOF is a clean end
		err = fmt.Errorf("%w: %w", forge.ErrUnavailable, err)
	}
	return n, err
}
