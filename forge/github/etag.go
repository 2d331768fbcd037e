package github

import (
	"bytes"
	"container/list"
	"io"
	"net/http"
	"sync"
)

// fromCache is the header that marks a reply rebuilt from a 304.
const fromCache = "X-From-Cache"

// etagCache is a RoundTripper that makes each repeated GET conditional and
// turns a 304 back into the reply that it confirms. It always asks the server,
// so it is never stale. It serves one credential.
type etagCache struct {
	next     http.RoundTripper
	maxBytes int

	mu     sync.Mutex
	bytes  int
	byKey  map[string]*list.Element
	recent list.List // of *cached, the last used first
}

type cached struct {
	key, etag, link string
	body            []byte
}

func (c *cached) size() int {
	const bookkeeping = 256
	return bookkeeping + len(c.key) + len(c.etag) + len(c.link) + cap(c.body)
}

func newETagCache(next http.RoundTripper, maxBytes int) *etagCache {
	return &etagCache{next: next, maxBytes: maxBytes, byKey: map[string]*list.Element{}}
}

// RoundTrip leaves alone a request that has its own condition or says no-store.
func (c *etagCache) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet || req.Header.Get("If-None-Match") != "" || req.Header.Get("Cache-Control") == "no-store" {
		return c.next.RoundTrip(req)
	}
	key := req.Header.Get("Accept") + " " + req.URL.String()
	known := c.get(key)
	if known != nil {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", known.etag)
	}
	resp, err := c.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch etag := resp.Header.Get("ETag"); {
	case resp.StatusCode == http.StatusNotModified && known != nil:
		resp.StatusCode, resp.Status = http.StatusOK, "200 OK"
		resp.Header.Set(fromCache, "1")
		resp.Header.Set("ETag", known.etag)
		if resp.Header.Get("Link") == "" {
			resp.Header.Set("Link", known.link)
		}
		replaceBody(resp, known.body)
	case resp.StatusCode == http.StatusOK && etag != "":
		body, err := io.ReadAll(resp.Body)
		replaceBody(resp, body)
		if err != nil {
			return nil, err
		}
		c.put(&cached{key: key, etag: etag, link: resp.Header.Get("Link"), body: body})
	}
	return resp, nil
}

func replaceBody(resp *http.Response, body []byte) {
	resp.Body.Close()
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}

func (c *etagCache) get(key string) *cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.byKey[key]
	if !ok {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(*cached)
}

func (c *etagCache) put(entry *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.byKey[entry.key]; ok {
		c.remove(old)
	}
	if entry.size() > c.maxBytes {
		return
	}
	c.byKey[entry.key] = c.recent.PushFront(entry)
	c.bytes += entry.size()
	for c.bytes > c.maxBytes {
		c.remove(c.recent.Back())
	}
}

func (c *etagCache) remove(element *list.Element) {
	entry := c.recent.Remove(element).(*cached)
	delete(c.byKey, entry.key)
	c.bytes -= entry.size()
}
