package task

import (
	"bytes"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/leasehub/leasehub/internal/disk"
)

// ownWords begins a line of the log that the command did not print.
const ownWords = "leasehub: "

// bytesPerLook is how much a command may print between two looks at the disk's reserve.
const bytesPerLook = 256 << 10

// recorder writes out.log up to a limit, and remembers what it wrote.
type recorder struct {
	file    *os.File
	limit   int64
	reserve disk.Reserve
	full    func(cause error) // stops the command

	mu   sync.Mutex
	size int64
	sum  hash.Hash32
	last time.Time
}

func newRecorder(path string, limit int64, reserve disk.Reserve) (*recorder, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	return &recorder{file: file, limit: limit, reserve: reserve, sum: crc32.NewIEEE()}, err
}

// Write never fails, so that the command is stopped and not left blocked on its output.
func (r *recorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last = time.Now()
	r.record(p)
	return len(p), nil
}

// note adds a line of the supervisor's own while the command runs. It counts towards
// the limit, but is no sign of life.
func (r *recorder) note(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record([]byte(ownWords + line + "\n"))
}

func (r *recorder) record(p []byte) {
	kept := p[:max(min(int64(len(p)), r.limit-r.size), 0)]
	looks := r.size / bytesPerLook
	if err := r.append(kept); err != nil {
		r.full(fmt.Errorf("its log cannot be written: %w", err))
	} else if len(kept) < len(p) {
		r.full(fmt.Errorf("it printed more than the %d bytes of sandbox.max_output", r.limit))
	} else if r.size/bytesPerLook > looks {
		if full := r.reserve.Check(); full != nil {
			r.full(full)
		}
	}
}

func (r *recorder) lastWritten() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last
}

func (r *recorder) append(p []byte) error {
	n, err := r.file.Write(p)
	r.sum.Write(p[:n])
	r.size += int64(n)
	return err
}

// remark adds a line of the supervisor's own, once the command has ended.
func (r *recorder) remark(line string) {
	_ = r.append([]byte(ownWords + line + "\n")) // The result has it too.
}

func (r *recorder) sync() error {
	if r.size == 0 {
		return nil
	}
	return r.file.Sync()
}

// intact reports whether the log's path still leads to just what was written.
func (r *recorder) intact() bool {
	ours, err := r.file.Stat()
	if there, missing := os.Lstat(r.file.Name()); err != nil || missing != nil || !os.SameFile(ours, there) || ours.Size() != r.size {
		return false
	}
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, io.NewSectionReader(r.file, 0, r.size))
	return err == nil && sum.Sum32() == r.sum.Sum32()
}

// endingBytes is how much of the end of each stream a result has.
const endingBytes = 16_000

// ending keeps the end of a stream.
type ending struct {
	kept []byte
	cut  bool
}

func (e *ending) Write(p []byte) (int, error) {
	e.kept = append(e.kept, p...)
	if extra := len(e.kept) - endingBytes; extra > 0 {
		e.kept, e.cut = e.kept[:copy(e.kept, e.kept[extra:])], true
	}
	return len(p), nil
}

func (e *ending) String() string {
	if e.cut { // Perhaps inside a character.
		return string(bytes.TrimLeft(e.kept, string(utf8.RuneError)))
	}
	return string(e.kept)
}
