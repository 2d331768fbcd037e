package agent

import (
	"cmp"
	"encoding/json"
	"regexp"
)

// causes are the failures of a provider, as the programs word them. The first that matches names it.
var causes = []struct {
	name  string
	words *regexp.Regexp
}{
	{"no credit", regexp.MustCompile(`(?i)\b402\b|credit balance|insufficient.quota|billing|out of credits`)},
	{"rate limit", regexp.MustCompile(`(?i)\b429\b|rate.?limit|usage limit|too many requests|resource.exhausted|exhausted your|quota`)},
	{"bad key", regexp.MustCompile(`(?i)\b40[13]\b|api.key|unauthori[sz]ed|authenticat|not logged in|(log|sign) ?in again|refresh token|invalid_grant`)},
	{"unknown model", regexp.MustCompile(`(?i)\b404\b|model.not.found|selected model|model.* (does not exist|not found|not supported)`)},
	{"outage", regexp.MustCompile(`(?i)\b5(0[0-4]|2\d)\b|overloaded|unavailable|server.error|high demand|at capacity|connection|disconnected|fetch failed|timed out|error sending request`)},
}

// tooLong is an error that the work caused, whose token counts could pass for a status.
var tooLong = regexp.MustCompile(`(?i)prompt is too long|context.(window|length)|input token count`)

// blame words an error that a program got from its provider, given its kind if it has one.
// It is empty for an error that the work may have caused.
func blame(kind, message string) string {
	for _, cause := range causes {
		if cause.words.MatchString(kind+" "+message) && !tooLong.MatchString(message) {
			return cause.name + ": " + readable(cmp.Or(message, kind))
		}
	}
	return ""
}

var messageField = regexp.MustCompile(`"message":\s*("(?:[^"\\]|\\.)*")`)

// readable shortens an error. Of one that quotes the provider's JSON it keeps the message.
func readable(said string) string {
	for {
		match := messageField.FindStringSubmatch(said)
		if match == nil || json.Unmarshal([]byte(match[1]), &said) != nil {
			return short(said)
		}
	}
}
