package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/leasehub/leasehub/internal/auth"
)

const documentTimeout = 5 * time.Second

// isDocument reports whether a client's id is the address of its metadata document.
func isDocument(clientID string) bool { return strings.Contains(clientID, "://") }

// fetchDocument returns the client that a metadata document describes.
func (s *Server) fetchDocument(ctx context.Context, id string) (auth.Client, error) {
	address, err := url.Parse(id)
	if err != nil || address.Scheme != "https" || address.User != nil || strings.Contains(id, "#") ||
		len(address.Path) < 2 || path.Clean(address.Path) != strings.TrimSuffix(address.Path, "/") {
		return auth.Client{}, errors.New("its address must be HTTPS and have a plain path, with no user or fragment")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return auth.Client{}, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := s.documents.Do(request)
	if errors.Is(err, errNotPublic) {
		return auth.Client{}, errNotPublic // Without what the name stands for inside the hub's network.
	} else if err != nil {
		return auth.Client{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return auth.Client{}, fmt.Errorf("its server answered %d", response.StatusCode)
	}

	var document clientMetadata
	switch err := json.NewDecoder(http.MaxBytesReader(nil, response.Body, maxBodyBytes)).Decode(&document); {
	case err != nil:
		return auth.Client{}, fmt.Errorf("it must be a JSON object of at most %d KB, sent within %v: %w", maxBodyBytes>>10, documentTimeout, err)
	case document.ID != id:
		return auth.Client{}, errors.New("its client_id is not its own address")
	case document.AuthMethod != "" && !slices.Contains(append(document.AuthMethods, document.AuthMethod), authMethods[0]):
		return auth.Client{}, errors.New("it does not allow the token_endpoint_auth_method none")
	}
	return document.client()
}

// newDocumentClient returns a client that follows no redirect and takes no proxy. So admit sees
// each address that is really dialled, whatever its name stood for a moment before.
func newDocumentClient(admit func(netip.Addr) error) *http.Client {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		dialled, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return admit(dialled.Addr())
	}}
	return &http.Client{
		Timeout:       documentTimeout,
		Transport:     &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: maxBodyBytes},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

var errNotPublic = errors.New("its host has no public address")

// specialUse is what IANA sets aside, beyond the private, local and multicast ranges that netip knows.
var specialUse = func() (prefixes []netip.Prefix) {
	for _, prefix := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"::/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20", "4000::/2", "8000::/1",
	} {
		prefixes = append(prefixes, netip.MustParsePrefix(prefix))
	}
	return prefixes
}()

func publicOnly(ip netip.Addr) error {
	ip = ip.Unmap().WithZone("")
	if !ip.IsGlobalUnicast() || ip.IsPrivate() || slices.ContainsFunc(specialUse, func(p netip.Prefix) bool { return p.Contains(ip) }) {
		return errNotPublic
	}
	return nil
}
