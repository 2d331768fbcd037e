package gateway

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/leasehub/leasehub/internal/text"
)

// maxCommandBytes bounds what comes before a push's pack.
const maxCommandBytes = 1 << 20

// A pushRequest is the beginning of a push, in git's pack protocol.
type pushRequest struct {
	updates  []update
	sideband bool
}

// An update moves a ref. A commit that git writes as zeros is empty.
type update struct{ old, commit, ref string }

// readPush reads up to the first flush packet, and no further.
func readPush(r io.Reader) (request pushRequest, err error) {
	for {
		line, err := readPacket(r)
		if line == "" || err != nil {
			return request, err
		}
		line, capabilities, _ := strings.Cut(line, "\x00")
		request.sideband = request.sideband || slices.Contains(strings.Fields(capabilities), "side-band-64k")
		switch fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); {
		case len(fields) == 2 && fields[0] == "shallow":
		case len(fields) == 3 && isID(fields[0]) && isID(fields[1]):
			request.updates = append(request.updates, update{orNone(fields[0]), orNone(fields[1]), fields[2]})
		default:
			return request, errors.New("it has a line that updates no ref")
		}
	}
}

// readPacket returns "" for a flush packet.
func readPacket(r io.Reader) (string, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return "", err
	}
	size, err := strconv.ParseUint(string(header[:]), 16, 16)
	if err != nil || size > 0 && size <= 4 {
		return "", errors.New("it has a packet with a bad length")
	}
	packet := make([]byte, max(int(size)-len(header), 0))
	_, err = io.ReadFull(r, packet)
	return string(packet), err
}

func isID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

func orNone(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

func packet(content string) string { return fmt.Sprintf("%04x%s", len(content)+4, content) }

// report tells git that every update was refused for a reason, or else that all were
// made, and has it print the remarks that are not empty.
func (p pushRequest) report(w io.Writer, reason string, remarks ...string) {
	const data, progress, flush = "\x01", "\x02", "0000"
	lines := []string{packet("unpack ok\n")}
	for _, u := range p.updates {
		if ref := text.Shorten(u.ref, 1000); reason == "" {
			lines = append(lines, packet("ok "+ref+"\n"))
		} else {
			lines = append(lines, packet("ng "+ref+" "+text.Shorten(text.Line(reason), 2000)+"\n"))
		}
	}
	if lines = append(lines, flush); p.sideband {
		for i, line := range lines {
			lines[i] = packet(data + line)
		}
		for _, remark := range remarks {
			if remark != "" {
				lines = append(lines, packet(progress+text.Line(remark)+"\n"))
			}
		}
		lines = append(lines, flush)
	}
	_, _ = io.WriteString(w, strings.Join(lines, "")) // It fails only if git has left.
}
