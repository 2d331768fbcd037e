package coordinator

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/leasehub/leasehub/forge"
	"github.com/leasehub/leasehub/internal/text"
)

// threadCache keeps the comments of recently read issues, so that agents reading
// the same issue again and again cost the forge a request only when it changes.
type threadCache struct {
	mu      sync.Mutex
	threads map[issueKey]cachedThread
	bytes   int
}

type cachedThread struct {
	revision int64
	readAt   time.Time
	comments []forge.Comment
	failure  error
}

const (
	// threadCacheBytes is the size at which the cache starts again.
	threadCacheBytes = 8 << 20
	// threadTimeout is short, since an issue is worth showing without its comments.
	threadTimeout = 5 * time.Second
)

// comments returns an issue's cleaned comments, less the hub's status comment.
// The result is shared.
func (c *ForgeWorkCoordinator) comments(ctx context.Context, is *issue) ([]forge.Comment, error) {
	key := issueKey{is.project.Key, is.Number}
	// An edited comment does not always change the issue, hence the age limit.
	if cached := c.threads.get(key); cached.revision == is.revision && time.Since(cached.readAt) < c.cfg.PollInterval {
		return cached.comments, cached.failure
	}
	tracker, err := is.project.Tracker()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), threadTimeout)
	defer cancel()
	// A failure is kept too, or a page that is left open would keep asking a forge that is down.
	all, err := tracker.ListComments(ctx, is.Number)
	fresh := cachedThread{revision: is.revision, readAt: time.Now(), failure: err}
	for _, comment := range all {
		if comment.ID == is.note.id {
			continue
		}
		if marker, rest, _ := strings.Cut(comment.Body, "\n"); strings.HasPrefix(marker, markerPrefix) {
			comment.Body = rest
		}
		comment.Author, comment.Body = text.Line(comment.Author), text.Clean(comment.Body)
		fresh.comments = append(fresh.comments, comment)
	}
	c.threads.put(key, fresh)
	return fresh.comments, err
}

func (c *threadCache) get(key issueKey) cachedThread {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.threads[key]
}

func (c *threadCache) put(key issueKey, t cachedThread) {
	const overhead = 256
	size := overhead
	for _, comment := range t.comments {
		size += overhead + len(comment.Body)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes += size; c.threads == nil || c.bytes > threadCacheBytes {
		c.threads, c.bytes = make(map[issueKey]cachedThread), size
	}
	c.threads[key] = t
}
