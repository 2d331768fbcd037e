package config

import (
	"fmt"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Review says how agents review a project's completed work.
type Review struct {
	// Approvals is how many different tokens must approve a head. Zero means that agents do
	// not review. More than there are reviewers' tokens leaves every pull request to a person.
	Approvals int
}

const maxApprovals = 10

func (p *ProjectConfig) readReview(v value) error {
	if v.node.Kind == yaml.ScalarNode {
		return v.wrongKind("settings such as {approvals: 1}")
	}
	p.Review.Approvals = 1
	return keyTable{"approvals": parsed(&p.Review.Approvals, parseApprovals)}.read(v)
}

func parseApprovals(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("invalid number %s; write a whole number, or 0 for no reviews", quote(text))
	}
	return n, nil
}

func (p *ProjectConfig) checkReview(found *problems) {
	switch n := p.Review.Approvals; {
	case n < 0 || n > maxApprovals:
		found.addf("review.approvals", "must be from 0 to %d", maxApprovals)
	case n > 0 && p.Forge == Local && p.Path == "":
		found.addf("path", "missing; review is about commits, so the project needs a git repository")
	}
}

// Response is what becomes of an issue whose pull request is turned down, conflicts or fails.
type Response string

// The responses. The zero value means Requeue.
const (
	Requeue  Response = "requeue"
	AskHuman Response = "needs-human"
	Ignore   Response = "ignore"
)

func parseResponse(text string) (Response, error) {
	switch response := Response(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(text))); response {
	case Requeue, AskHuman, Ignore:
		return response, nil
	}
	return "", fmt.Errorf("unknown response %s; write requeue, needs-human or ignore", quote(text))
}
